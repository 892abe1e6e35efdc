# Synthetic projects, each with one bug. `evidence` quotes the faulty place.
# In a test, `CALL -> VALUE` and `CALL -> raises ERROR` are checks, and other lines run as they are.
# `hidden` goes on from the end of `visible`. It never reaches a trial.

- about: splits search results into pages
  tags: [wrong_value, off_by_one, dev]
  files:
    pages.py: |
      def page(items, number, size):
          """The items on a page. The first page is number 1."""
          start = number * size
          return items[start:start + size]

      def page_count(items, size):
          return -(-len(items) // size)
    links.py: |
      def link(number):
          return f"?page={number}"
  evidence: start = number * size
  visible: |
    from pages import page, page_count
    page("abcde", 1, 2) -> "ab"
  hidden: |
    page("abcde", 3, 2) -> "e"
    page("abcdefg", 2, 3) -> "def"
    page("ab", 4, 2) -> ""
    page_count("abcde", 2) -> 3

- about: totals an order from a text file
  tags: [elsewhere, missing_conversion, dev]
  files:
    order.py: |
      from rows import parse

      def units(text):
          return sum(row["count"] for row in parse(text))
    rows.py: |
      def parse(text):
          """Lines such as 'nails,3' become a name and a whole number."""
          rows = []
          for line in text.splitlines():
              name, count = line.split(",")
              rows.append({"name": name, "count": count})
          return rows
  evidence: '"count": count}'
  visible: |
    from order import units
    units("nails,3\nglue,4") -> 7
  hidden: |
    from rows import parse
    units("tape,12") -> 12
    parse("saw,2") -> [{"name": "saw", "count": 2}]

- about: counts the words in a text
  tags: [crash, missing_key, dev]
  files:
    tally.py: |
      from words import split

      def count(text):
          seen = {}
          for word in split(text):
              seen[word] += 1
          return seen
    words.py: |
      def split(text):
          return [word.strip(".,").lower() for word in text.split()]
  evidence: seen[word] += 1
  visible: |
    from tally import count
    count("Go, go home.") -> {"go": 2, "home": 1}
  hidden: |
    count("a b a c a") -> {"a": 3, "b": 1, "c": 1}
    count("") -> {}

- about: plans retries of a failed request
  tags: [elsewhere, wrong_unit, dev]
  files:
    durations.py: |
      SECONDS = {"s": 1, "m": 60, "h": 360}

      def seconds(text):
          """Read a duration such as '5m'."""
          return int(text[:-1]) * SECONDS[text[-1]]
    retry.py: |
      from durations import seconds

      def attempts(window, pause):
          """How many pauses fit into the window."""
          return seconds(window) // seconds(pause)
  evidence: '"h": 360}'
  visible: |
    from retry import attempts
    attempts("1h", "2m") -> 30
  hidden: |
    from durations import seconds
    seconds("2h") -> 7200
    attempts("3m", "20s") -> 9

- about: keeps notes with labels
  tags: [wrong_value, mutable_default, dev]
  files:
    export.py: |
      def line(note):
          return note.text + " #" + " #".join(note.labels)
    notes.py: |
      class Note:
          def __init__(self, text, labels=[]):
              self.text = text
              self.labels = labels

          def label(self, name):
              if name not in self.labels:
                  self.labels.append(name)
  evidence: self.labels = labels
  visible: |
    from notes import Note
    Note("milk").label("shop")
    Note("call").labels -> []
  hidden: |
    note = Note("rent", ["home"])
    note.label("due")
    note.labels -> ["home", "due"]
    Note("run").label("sport")
    Note("read").labels -> []

- about: reports on sensor readings
  tags: [crash, empty_input, dev]
  files:
    report.py: |
      from stats import mean

      def summary(readings):
          value = mean([r for r in readings if r is not None])
          return "no data" if value is None else f"{value:.1f}"
    stats.py: |
      def mean(values):
          """The average, or None if there are no values."""
          return sum(values) / len(values)
  evidence: return sum(values) / len(values)
  visible: |
    from report import summary
    summary([None]) -> "no data"
  hidden: |
    from stats import mean
    mean([]) -> None
    summary([1, None, 2]) -> "1.5"
    summary([0, 0]) -> "0.0"

- about: shows a game's best players
  tags: [elsewhere, in_place_returns_none, dev]
  files:
    board.py: |
      from ranking import ranked

      def podium(players):
          return [name for name, _ in ranked(players)[:3]]
    ranking.py: |
      def ranked(players):
          """A new list of (name, points), best first."""
          return players.sort(key=lambda p: p[1], reverse=True)
  evidence: players.sort(key=
  visible: |
    from board import podium
    podium([("al", 2), ("bo", 9)]) -> ["bo", "al"]
  hidden: |
    players = [("a", 1), ("b", 4), ("c", 3), ("d", 2)]
    podium(players) -> ["b", "c", "d"]
    players[0] -> ("a", 1)

- about: books meeting rooms
  tags: [elsewhere, boundary]
  files:
    rooms.py: |
      from spans import overlap

      def is_free(bookings, wanted):
          return not any(overlap(taken, wanted) for taken in bookings)
    spans.py: |
      def overlap(a, b):
          """Spans are (start, end). One may start just as the other ends."""
          return a[0] <= b[1] and b[0] <= a[1]

      def length(span):
          return span[1] - span[0]
  evidence: a[0] <= b[1] and b[0] <= a[1]
  visible: |
    from rooms import is_free
    is_free([(9, 10)], (10, 11)) -> True
  hidden: |
    from spans import overlap
    is_free([(9, 10)], (8, 9)) -> True
    is_free([(9, 12)], (10, 11)) -> False
    overlap((1, 2), (2, 3)) -> False

- about: cleans up expired sessions
  tags: [crash, changed_while_iterating]
  files:
    clock.py: |
      def expired(ends, now):
          return ends <= now
    sessions.py: |
      from clock import expired

      def purge(sessions, now):
          """Remove expired sessions from the dict itself."""
          for name, ends in sessions.items():
              if expired(ends, now):
                  del sessions[name]
  evidence: "in sessions.items():"
  visible: |
    from sessions import purge
    live = {"a": 1, "b": 9}
    purge(live, 5)
    live -> {"b": 9}
  hidden: |
    live = {"a": 1, "b": 2, "c": 3}
    purge(live, 2)
    live -> {"c": 3}

- about: picks the newest release
  tags: [wrong_value, text_ordering]
  files:
    releases.py: |
      from tags import is_stable

      def newest(versions):
          """The highest stable version, such as '1.4.2'."""
          stable = [v for v in versions if is_stable(v)]
          return max(stable, key=lambda v: v.split("."))
    tags.py: |
      def is_stable(version):
          return version.replace(".", "").isdigit()
  evidence: v.split(".")
  visible: |
    from releases import newest
    newest(["1.9", "1.10", "2.0rc"]) -> "1.10"
  hidden: |
    newest(["9.0", "10.0"]) -> "10.0"
    newest(["1.10", "2.0"]) -> "2.0"
    newest(["1.2.9", "1.2.11", "1.1.30"]) -> "1.2.11"

- about: works out delivery prices
  tags: [elsewhere, bad_data_file]
  files:
    rates.json: |
      {
        "home": {"base": 4, "per_kg": 1},
        "europe": {"base": 9, "perkg": 2},
        "world": {"base": 15, "per_kg": 5}
      }
    shipping.py: |
      import json

      def price(zone, kg):
          with open("rates.json") as file:
              rate = json.load(file)[zone]
          return rate["base"] + rate["per_kg"] * kg
  evidence: '"perkg"'
  visible: |
    from shipping import price
    price("europe", 2) -> 13
  hidden: |
    price("europe", 5) -> 19
    price("home", 3) -> 7
    price("world", 1) -> 20

- about: checks a shopping list against the pantry
  tags: [wrong_value, early_return]
  files:
    names.py: |
      def normal(name):
          return name.strip().lower()
    pantry.py: |
      from names import normal

      def has_all(stock, needed):
          have = {normal(name) for name in stock}
          for name in needed:
              if normal(name) not in have:
                  return False
              return True
  evidence: "return False\n        return True"
  visible: |
    from pantry import has_all
    has_all(["Eggs"], ["eggs", "milk"]) -> False
  hidden: |
    has_all(["a", "b"], ["A", "b "]) -> True
    has_all(["a", "b"], ["a", "b", "c"]) -> False
    has_all([], []) -> True

- about: reads settings from text
  tags: [crash, unbounded_split]
  files:
    comments.py: |
      def useful(lines):
          return [line for line in lines if line.strip() and line[0] != "#"]
    config.py: |
      from comments import useful

      def load(text):
          settings = {}
          for line in useful(text.splitlines()):
              key, value = line.split("=")
              settings[key.strip()] = value.strip()
          return settings
  evidence: line.split("=")
  visible: |
    from config import load
    load("url = /find?q=cat") -> {"url": "/find?q=cat"}
  hidden: |
    load("# no\na=1\nb = x==y") -> {"a": "1", "b": "x==y"}

- about: summarises exam marks
  tags: [elsewhere, exhausted_generator]
  files:
    marks.py: |
      def valid(marks):
          """The list of marks from 0 to 100."""
          return (m for m in marks if 0 <= m <= 100)
    spread.py: |
      from marks import valid

      def extremes(marks):
          kept = valid(marks)
          return min(kept), max(kept)
  evidence: (m for m in marks if 0 <= m <= 100)
  visible: |
    from spread import extremes
    extremes([40, -1, 90]) -> (40, 90)
  hidden: |
    from marks import valid
    extremes([101, 0, 100]) -> (0, 100)
    valid([5, 200]) -> [5]

- about: tells who may edit a page
  tags: [wrong_value, operator_precedence]
  files:
    access.py: |
      from roles import is_admin

      def may_edit(user, page):
          """Admins and the owner may edit, but nobody if the page is locked."""
          owner = user == page["owner"]
          return is_admin(user) or owner and not page["locked"]
    roles.py: |
      ADMINS = {"root", "ops"}

      def is_admin(user):
          return user in ADMINS
  evidence: is_admin(user) or owner and
  visible: |
    from access import may_edit
    may_edit("ops", {"owner": "al", "locked": True}) -> False
  hidden: |
    may_edit("root", {"owner": "root", "locked": True}) -> False
    may_edit("ops", {"owner": "al", "locked": False}) -> True
    may_edit("al", {"owner": "al", "locked": False}) -> True
    may_edit("bo", {"owner": "al", "locked": False}) -> False

- about: prices goods in other currencies
  tags: [elsewhere, incomplete_cache_key]
  files:
    cache.py: |
      def remember(function):
          """Call the function once for each set of arguments."""
          known = {}
          def wrapper(*args):
              key = args[0]
              if key not in known:
                  known[key] = function(*args)
              return known[key]
          return wrapper
    prices.py: |
      from cache import remember

      RATES = {"SEK": 10, "JPY": 150}

      @remember
      def convert(dollars, currency):
          return dollars * RATES[currency]
  evidence: key = args[0]
  visible: |
    from prices import convert
    convert(2, "SEK") -> 20
    convert(2, "JPY") -> 300
  hidden: |
    from cache import remember
    convert(3, "JPY") -> 450
    calls = []
    noted = remember(lambda *args: calls.append(args))
    noted(1, 2), noted(1, 3), noted(1, 2)
    calls -> [(1, 2), (1, 3)]

- about: models bank accounts
  tags: [crash, missing_super_call]
  files:
    account.py: |
      class Account:
          def __init__(self, balance=0):
              self.balance = balance
    savings.py: |
      from account import Account

      class Savings(Account):
          def __init__(self, balance, percent):
              self.percent = percent

          def interest(self):
              return self.balance * self.percent // 100
  evidence: self.percent = percent
  visible: |
    from savings import Savings
    Savings(200, 5).interest() -> 10
  hidden: |
    Savings(1000, 3).interest() -> 30
    Savings(70, 1).balance -> 70

- about: turns a page of HTML into a preview
  tags: [elsewhere, greedy_pattern]
  files:
    markup.py: |
      import re

      TAG = re.compile(r"<.+>")

      def plain(html):
          return TAG.sub("", html)
    preview.py: |
      from markup import plain

      def preview(html, words):
          return " ".join(plain(html).split()[:words])
    theme.py: |
      COLOURS = {"text": "black", "link": "blue"}
  evidence: <.+>
  visible: |
    from preview import preview
    preview("<b>Big</b> news today", 2) -> "Big news"
  hidden: |
    preview('<a href="x">one</a> <i>two</i> three', 5) -> "one two three"
    preview("no tags", 1) -> "no"

- about: sets up a noughts and crosses board
  tags: [wrong_value, aliased_rows]
  files:
    draw.py: |
      def show(cells):
          return "/".join("".join(row) for row in cells)
    grid.py: |
      from draw import show

      class Grid:
          def __init__(self, size):
              self.cells = [["."] * size] * size

          def play(self, row, column, mark):
              self.cells[row][column] = mark
              return show(self.cells)
  evidence: '[["."] * size] * size'
  visible: |
    from grid import Grid
    Grid(2).play(0, 1, "x") -> ".x/.."
  hidden: |
    grid = Grid(3)
    grid.play(2, 0, "o") -> ".../.../o.."
    grid.play(1, 1, "x") -> ".../.x./o.."

- about: sizes a tree of folders
  tags: [crash, wrong_recursion]
  files:
    folders.py: |
      def size(node):
          """A file is its size in bytes. A folder is a dict of its entries."""
          if isinstance(node, int):
              return node
          return sum(size(node) for entry in node.values())
    quota.py: |
      from folders import size

      def left(tree, limit):
          return max(0, limit - size(tree))
  evidence: size(node) for entry
  visible: |
    from quota import left
    left({"a": 3, "b": {"c": 4}}, 10) -> 3
  hidden: |
    left({"a": {"b": {"c": 5}}, "d": {}}, 6) -> 1
    left({"a": 9}, 2) -> 0

- about: sets up a network client
  tags: [elsewhere, falsy_zero]
  files:
    client.py: |
      from options import option

      def tries(given):
          return 1 + option(given, "retries")
    defaults.py: |
      DEFAULTS = {"retries": 3, "verify": True}
    options.py: |
      from defaults import DEFAULTS

      def option(given, name):
          """The given value, or the default if there is none."""
          return given.get(name) or DEFAULTS[name]
  evidence: given.get(name) or DEFAULTS[name]
  visible: |
    from client import tries
    tries({"retries": 0}) -> 1
  hidden: |
    from options import option
    tries({}) -> 4
    tries({"retries": 5}) -> 6
    option({"verify": False}, "verify") -> False

- about: builds discount rules
  tags: [wrong_value, late_binding]
  files:
    discounts.py: |
      from money import less

      def rules(percents):
          """A function from price to price for each code."""
          made = {}
          for code, percent in percents.items():
              made[code] = lambda cents: less(cents, percent)
          return made
    money.py: |
      def less(cents, percent):
          return cents - cents * percent // 100
  evidence: "lambda cents: less(cents, percent)"
  visible: |
    from discounts import rules
    rules({"new": 10, "vip": 50})["new"](200) -> 180
  hidden: |
    made = rules({"a": 5, "b": 20, "c": 0})
    [made[code](100) for code in "abc"] -> [95, 80, 100]

- about: prints due dates
  tags: [elsewhere, swapped_arguments]
  files:
    dates.py: |
      from datetime import date

      def make(year, month, day):
          return date(year, month, day)
    due.py: |
      from forms import read_date

      def due(text):
          return "Due " + read_date(text).isoformat()
    forms.py: |
      from dates import make

      def read_date(text):
          """Forms have dates as day/month/year."""
          day, month, year = map(int, text.split("/"))
          return make(year, day, month)
  evidence: make(year, day, month)
  visible: |
    from due import due
    due("3/4/2027") -> "Due 2027-04-03"
  hidden: |
    from dates import make
    due("25/12/2026") -> "Due 2026-12-25"
    make(2020, 1, 2).month -> 1

- about: reads a port number
  tags: [crash, wrong_exception]
  files:
    address.py: |
      from ports import port

      def split(address):
          host, _, rest = address.partition(":")
          return host, port(rest)
    ports.py: |
      def port(text):
          """80 if the text is no number. Refuses numbers out of range."""
          try:
              number = int(text)
          except TypeError:
              return 80
          if not 0 < number < 65536:
              raise ValueError("bad port")
          return number
  evidence: except TypeError
  visible: |
    from address import split
    split("web") -> ("web", 80)
  hidden: |
    split("db:x") -> ("db", 80)
    split("db:5432") -> ("db", 5432)
    split("db:70000") -> raises ValueError

- about: lists the pages of a site
  tags: [elsewhere, strip_is_not_suffix]
  files:
    filenames.py: |
      def stem(name):
          """The name without a final '.html'."""
          return name.rstrip(".html")

      def is_page(name):
          return name.endswith(".html")
    menu.py: |
      from filenames import is_page, stem

      def menu(names):
          return [stem(name).title() for name in names if is_page(name)]
  evidence: rstrip(".html")
  visible: |
    from menu import menu
    menu(["about.html", "logo.png"]) -> ["About"]
  hidden: |
    from filenames import stem
    menu(["team.html", "news.html"]) -> ["Team", "News"]
    stem("a.b.html") -> "a.b"
    stem("mail") -> "mail"

- about: shares a bill between friends
  tags: [wrong_value, lost_remainder]
  files:
    bill.py: |
      from tips import with_tip

      def shares(cents, people, tip=0):
          """The first people pay a cent more, so that nothing is lost."""
          total = with_tip(cents, tip)
          each = total // people
          return [each for place in range(people)]
    tips.py: |
      def with_tip(cents, percent):
          return cents + cents * percent // 100
  evidence: "[each for place"
  visible: |
    from bill import shares
    shares(100, 3) -> [34, 33, 33]
  hidden: |
    shares(11, 4) -> [3, 3, 3, 2]
    shares(100, 3, 10) -> [37, 37, 36]
    shares(8, 2) -> [4, 4]

- about: signs messages with a checksum
  tags: [crash, text_for_bytes]
  files:
    checksum.py: |
      import zlib

      def checksum(text):
          """The CRC of the text in UTF-8, as a byte."""
          return zlib.crc32(text) % 256
    frames.py: |
      from checksum import checksum

      def frame(text):
          return f"{text}*{checksum(text)}"
  evidence: zlib.crc32(text)
  visible: |
    from frames import frame
    frame("a") -> "a*67"
  hidden: |
    frame("abc") -> "abc*194"
    frame("caf\u00e9") -> "caf\u00e9*181"

- about: orders build steps
  tags: [elsewhere, wrong_end_of_queue]
  files:
    build.py: |
      from waiting import Queue

      def order(first, unlocks):
          """Breadth first: steps run in the order they were unlocked."""
          queue, done = Queue([first]), []
          while queue.items:
              done.append(queue.take())
              queue.items += unlocks.get(done[-1], [])
          return done
    waiting.py: |
      class Queue:
          def __init__(self, items):
              self.items = list(items)

          def take(self):
              """Remove and return the oldest item."""
              return self.items.pop()
  evidence: self.items.pop()
  visible: |
    from build import order
    order("a", {"a": ["b", "c"]}) -> ["a", "b", "c"]
  hidden: |
    from waiting import Queue
    order("a", {"a": ["b", "c"], "b": ["d"]}) -> ["a", "b", "c", "d"]
    Queue([1, 2]).take() -> 1
