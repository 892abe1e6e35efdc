"""The text that a reader sees on an HTML page."""

import re
from html.parser import HTMLParser

_UNSEEN = {"script", "style", "template", "noscript", "svg"}
_CELLS = {"td", "th"}
_LINES = {"br", "li", "tr", "dt", "dd", "div", "option", "caption", "figcaption", "summary"}
_PARAGRAPHS = {
    *("p", "h1", "h2", "h3", "h4", "h5", "h6", "title", "pre", "blockquote", "hr", "address"),
    *("table", "ul", "ol", "dl", "form", "figure", "fieldset", "details"),
    *("section", "article", "header", "footer", "main", "nav", "aside"),
}


def html_to_text(html: str) -> str:
    """Paragraphs are parted by an empty line, and a table's row is one line with ` | ` in it."""
    parser = _TextParser()
    # Before Python 3.13 the parser raises on a marked section that it does not know.
    parser.feed(re.sub(r"<!\[(?!CDATA\[)", "<!-[", html))
    parser.close()
    return "".join(parser.parts).strip()


class _TextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._gap = ""  # The white space owed before the next text.
        self._unseen: str | None = None
        self._in_pre = False
        self._in_cell = False
        self._cells_in_row = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self._unseen:
            return
        if tag in _UNSEEN:
            self._unseen = tag
        elif tag in _CELLS:
            if self._cells_in_row:
                self.parts.append(self._gap + "|" if "\n" in self._gap else " |")
                self._gap = " "
            self._cells_in_row += 1
            self._in_cell = True
        else:
            self._in_pre |= tag == "pre"
            self._part(tag)

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen = None if tag == self._unseen else self._unseen
        else:
            self._in_pre &= tag != "pre"
            self._part(tag)

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        text = data if self._in_pre else " ".join(data.split())
        if data[:1].isspace() and not self._in_pre:
            self._gap = self._gap or " "
        if text:
            self.parts += [self._gap, text]
            self._gap = " " if data[-1].isspace() and not self._in_pre else ""

    def _part(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self._in_cell, self._cells_in_row = False, 0
        if tag in _PARAGRAPHS or tag in _LINES:
            gap = " " if self._in_cell else "\n\n" if tag in _PARAGRAPHS else "\n"
            self._gap = max(self._gap, gap, key=lambda space: (space.count("\n"), len(space)))
