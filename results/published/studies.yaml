# What each published run is. `python -m perf.results` writes the runs' notes and README.md from it.
#
# A source has `by`, `repository`, `commit`, `licence` and the `licence_file` here. The other keys
# may stand on the source, for all its runs, or on one run. A run's `caveats` add to its source's.
#
#   task, model, arms, score   What was compared, and how it was scored
#   lacked     What the simplest arm did not have, by the source's account alone
#   isolated   True if the source has another run that shows this to be the cause
#   ours       What we chose or computed of the score, if it is not simply the source's
#   warning    A caveat that must stand beside the verdict
#   checked    How the numbers were checked against the source's own totals
#   paths      The files that the numbers are from
#   featured   True for the rows of the project's README

agentic-kie-evals:
  by: gafnts for agentic-kie-evals (a project, not a paper)
  repository: gafnts/agentic-kie-evals
  commit: 379f911c0315758194bcb67af8d2273d41b5a995
  licence: MIT by its README; no licence file was found
  runs:
    kleister-nda:
      task: Extract terms from real NDAs
      model: GPT-5.4
      arms:
        pipeline: one model call on the text
        agent: a tool loop that can also see the pages
      score: the source's F1 over exactly matched values, which gives partial credit
      lacked: Pictures of the pages, which did not measurably help the agent
      featured: true
      caveats:
        - The results were copied case by case. Only their totals could be checked against the source's own table.
        - We took the model's name from the source's script, run_benchmark.py.
        - >-
          The source's other models score, in one call and as an agent: Claude 85.7% and 85.9%,
          Gemini 91.5% and 91.8%, a small Claude 87.2% and 74.6%, a small Gemini 89.6% and 84.0%,
          and a small GPT 86.5% and 67.2%.
      checked: The scores, and the total costs of $0.9083 and $2.0023, equal the source's aggregate table.
      paths: data/results/benchmark_per_document.csv, provider gpt, tier standard

InterCode:
  by: Yang et al. for InterCode (arXiv:2306.14898)
  repository: princeton-nlp/intercode
  commit: c3e46d827cfc9d4c704ec078f7abf9f41e3191d8
  licence: MIT
  licence_file: LICENSE-intercode.txt
  arms:
    pipeline: one query
    agent: a loop of up to 10 queries against the database
  score: whether any attempt was wholly right
  warning: the agent is scored on the best of up to 10 tries, so it would do worse in real use
  caveats:
    - >-
      The agent is told after each attempt how near it is to the right answer, and its best attempt
      counts. A real agent gets no such help, so its score here is an upper bound.
  runs:
    intercode-sql-gpt35-no-schema:
      task: Write SQL, without the schema
      model: GPT-3.5
      lacked: The database's schema
      isolated: true
      featured: true
      paths: data/results/sql/gpt-3.5/ic_sql_multiturn_gpt-3.5{-1,_10}_turns.json
    intercode-sql-gpt35-with-schema:
      task: Write SQL, given the schema
      model: GPT-3.5
      lacked: Further tries, which added little once the schema was in the prompt
      featured: true
      paths: data/results/sql/gpt-3.5/ic_sql_multiturn_gpt-3.5{-1,_10}_turns_handicap.json
    intercode-sql:
      task: Write SQL, without the schema
      model: GPT-4
      lacked: The database's schema
      caveats:
        - The single call is a straw man, and there is no GPT-4 run with the schema.
      checked: Both scores equal the paper's, as third parties quote it.
      paths: data/results/sql/gpt-4/ic_sql_multiturn_gpt-4_{1,10}_turns.json
    intercode-bash:
      task: Write Bash commands
      model: GPT-4
      arms:
        pipeline: the first turn of the agent's episode
        agent: a loop of up to 10 turns
      lacked: More tries, and being told when an answer is right
      caveats:
        - Both arms come from one episode, so the agent cannot lose a case.
      checked: Both scores equal the paper's, as a third party quotes it.
      paths: data/results/bash/gpt-4/ic_bash_multiturn_gpt-4_10_turns_fs_{1..4}.json

LogDx:
  by: Bowen Qin (National University of Singapore) for LogDx, 2026
  repository: eyuansu62/LogDx
  commit: b9587625
  licence: CC BY 4.0 (creativecommons.org/licenses/by/4.0)
  licence_file: LICENSE-logdx.txt
  model: Claude Sonnet 4.6
  arms:
    pipeline: one model call
    agent: an agent of at most five turns
  score: the source's diagnosis_score_v1_1
  runs:
    logdx-lossy-filter:
      task: Diagnose CI failures, lossy log filter
      lacked: The lines of the log that its filter cut out
      isolated: true
      featured: true
      caveats:
        - Both arms start from the log as cut by rtk-log.
    logdx-good-filter:
      task: Diagnose CI failures, good log filter
      lacked: Nothing that made a measurable difference
      featured: true
      caveats:
        - Both arms start from the log as cut by hybrid-grep-120k-tail-v2.
    logdx-raw-log:
      task: Diagnose CI failures, no log filter
      lacked: A reply, as 17 of its 35 calls met a provider's error
      caveats:
        - >-
          Both arms start from the raw log. The study scores a provider's error 0. Here such a
          trial is unscored, which leaves too few to compare.

AI Agents That Matter:
  by: Kapoor, Stroebl, Siegel, Nadgir and Narayanan for "AI Agents That Matter"
  repository: benediktstroebl/agent-evals
  commit: 5ce7c0c5
  licence: MIT
  licence_file: LICENSE-agent-evals.txt
  runs:
    humaneval:
      task: Write functions (HumanEval)
      model: GPT-4 Turbo
      arms:
        pipeline: one model call
        repair: a retry at a rising temperature while the example tests fail
        agent: the LDB debugger
      score: the share of five repeats that solved the problem
      lacked: A retry when the example tests fail
      isolated: true

MapCoder:
  by: Islam et al. for MapCoder
  repository: Md-Ashraful-Pramanik/MapCoder
  commit: 0027da71030b441cca2bc6f95def86b9aa5c7dea
  licence: MIT
  licence_file: LICENSE-mapcoder.txt
  model: GPT-4 Turbo
  arms:
    pipeline: one direct model call
    workflow: MapCoder, whose fixed stages recall, plan, code and debug on the sample tests
  score: the source's is_solved
  lacked: Steps in which the model recalls similar problems, plans the code and debugs it
  warning: nobody measured whether simply retrying the single call would do as well
  caveats:
    - There is no arm that simply tries again.
  runs:
    mapcoder-xcodeeval:
      task: Write programs (xCodeEval)
      featured: true
      caveats:
        - One call with chain of thought scores 36.8%.
      checked: Both scores equal those of the source's README.
      paths: final-results/GPT4/xCodeEval/GPT4-Turbo-{Direct,MapCoder-3-5}-*.jsonl
    mapcoder-apps:
      task: Write programs (APPS)
      caveats:
        - The source's 150 rows are only 128 problems. Copies count as repeats here.
      checked: By row the scores are 12.7% and 22.0%, as in the source's README.
      paths: final-results/GPT4/APPS/GPT4-Turbo-{Direct,MapCoder-3-5}-*.jsonl

SWE-Effi:
  by: SWE-Effi (arXiv:2509.09853)
  repository: Centre-for-Software-Excellence/SWE-Effi
  commit: eb40e399
  licence: Apache-2.0
  licence_file: LICENSE-swe-effi.txt
  model: Qwen3-32B
  score: whether the SWE-bench issue was resolved
  lacked: The freedom to decide what to do next, which did not help the agent
  warning: this study's simple arm makes about 83 model calls in a fixed order, and not just one
  caveats:
    - Durations were rounded to milliseconds.
  runs:
    swe-effi-swe-agent:
      task: Fix GitHub issues, against SWE-agent
      arms:
        pipeline: &agentless Agentless, a fixed sequence of about 83 model calls
        agent: SWE-agent
    swe-effi-openhands:
      task: Fix GitHub issues, against OpenHands
      arms:
        pipeline: *agentless
        agent: OpenHands

RealVuln:
  by: Kolega for RealVuln
  repository: kolega-ai/Real-Vuln-Benchmark
  commit: cf263ea5acb8065e0bae61c19a3b232fa059fa0b
  licence: MIT
  licence_file: LICENSE-realvuln.txt
  runs:
    realvuln:
      task: Find vulnerabilities in a repository
      model: Claude Haiku 4.5
      arms:
        pipeline: one model call with the repository in its prompt
        agent: OpenCode with read, grep and a shell
      score: the F2 of each repository and run
      ours: We computed it, with our rewrite of the source's scorer/matcher.py.
      lacked: Read, grep and a shell; their gain may be chance
      caveats:
        - Only the 23 repositories that both arms finished are here. The agent finished one more.
        - Input tokens are left out, since the agent's omit the cached ones.
        - The authors' own scanner is in neither arm.
      checked: >-
        The source's files give the paper's costs of $4.94 and $5.24, but the rows here add up to
        $4.94 and $5.03. Its strict micro F2 of 27.0 and 39.4 comes out only nearly, as 27.1 and 39.1.
      paths: scan-results/*/claude-haiku-4-5{,-agentic}-v1/run-{1,2,3}{,.metrics}.json, ground-truth/

Meta-Prompting:
  by: Suzgun and Kalai for Meta-Prompting
  repository: suzgunmirac/meta-prompting
  commit: 40422564938d772c3e3e6b9614b1df48b8dd6a08
  licence: MIT
  licence_file: LICENSE-metaprompt.txt
  model: GPT-4
  arms:
    pipeline: one zero-shot call with chain of thought
    agent: a loop in which the model calls experts of its choice and a Python interpreter
  score: whether the answer is right
  ours: The source's files hold no scores, so we computed them by the rules of its evaluate_outputs.py.
  caveats:
    - The source gives no tokens or cost.
  checked: Both scores equal those of the paper's table, read in a stored copy of its text.
  paths: outputs/ZeroShotCoT/ and outputs/MetaPromptingWithPython/, with a case for each row
  runs:
    metaprompt-game24:
      task: Solve arithmetic puzzles (Game of 24) with Python
      lacked: A Python interpreter
      isolated: true
      featured: true
      caveats:
        - Without Python the same loop scores 11.0%.
    metaprompt-word-sorting:
      task: Sort words
      lacked: A Python interpreter
      isolated: true
      warning: plain code needs no model
      caveats:
        - Without Python the same loop scores 84.0%, and plain code needs no model.
    metaprompt-checkmate:
      task: Find checkmate in one
      lacked: Expert calls and a Python interpreter
      caveats:
        - The best other prompt in the paper's table scores 39.6%.
    metaprompt-arithmetic:
      task: Multi-step arithmetic
      lacked: Perhaps only a better prompt
      warning: another prompt scores above the agent, so this is no win
      caveats:
        - The multi-persona prompt scores 91.6%, above the agent. Do not cite this as a win for agents.
    metaprompt-mgsm:
      task: Maths problems in ten languages
      lacked: Python, which gave no gain
      caveats:
        - Translations of one question form a group, by row, so there are 250 independent cases.
    metaprompt-shapes:
      task: Name geometric shapes
      lacked: Python, which gave no gain
      warning: a plain prompt scores below the agent
      caveats:
        - The plain prompt scores 56.8%, below the agent.

Tree of Thoughts:
  by: Yao et al. for Tree of Thoughts
  repository: princeton-nlp/tree-of-thought-llm
  commit: ab400345c5ea39d28ea6d7d3be0e417b11113c87
  licence: MIT
  licence_file: LICENSE-tot.txt
  runs:
    tot-game24:
      task: Solve arithmetic puzzles (Game of 24) with a tree search
      model: GPT-4
      arms:
        pipeline: one call with chain of thought, as the mean of 100 samples
        workflow: a breadth-first search of width 5, run by code
      score: whether the puzzle is solved
      lacked: A search, run by code
      warning: any of the search's final candidates counts
      caveats:
        - The search counts as right if any final candidate is. Its top candidate alone scores 62%.
        - >-
          The search's usage is the difference of running totals. The pipeline has none, since its
          totals cover 100 samples.
      checked: The search's score equals the 69% that the source's README gives for this log. The paper has 74%.
      paths: >-
        logs/game24/gpt-4_0.7_naive_cot_sample_100_start900_end1000.json,
        logs/game24/gpt-4_0.7_propose1_value3_greedy5_start900_end1000.json

MedAgents-Benchmark:
  by: the Gerstein Lab for MedAgents-Benchmark
  repository: gersteinlab/medagents-benchmark
  commit: f5e50b69be8ef617a6de613cc8035929448e2b3b
  licence: Apache-2.0
  licence_file: LICENSE-medagents.txt
  runs:
    medagents:
      task: Answer hard medical questions
      model: GPT-4o
      arms:
        pipeline: one call with chain of thought
        workflow: MedAgents, a fixed discussion among experts, with no tools
      score: whether the answer is right
      lacked: A discussion among experts; its gain may be chance
      caveats:
        - These are the hard subsets of MedQA, PubMedQA and MedBullets, so accuracy is low.
        - Rows are paired by question and options, which drops one MedQA question.
        - >-
          MedMCQA, MMLU, MMLU-Pro and AfriMedQA are left out because the arms' questions differ.
          So is MDAgents, whose MedQA rows did not pair and whose MedBullets file has 130 rows for 89 questions.
      checked: The raw files give the source's 43.0%, 15.0% and 27.0% for MedAgents.
      paths: output/{medqa,pubmedqa,medbullets}/gpt-4o-*-test_hard-{cot,medagents}.json

agentic-rag:
  by: Eric Uehling for agentic-rag (a project, not a paper)
  repository: uehlingeric/agentic-rag
  commit: 6e2dd214d7d8aa0df95222b27ae7a5292ef656fe
  licence: MIT
  licence_file: LICENSE-nist.txt
  runs:
    nist-rag:
      task: Answer from documents, or refuse
      model: Claude Sonnet 4.6
      arms:
        pipeline: retrieval and then one model call
        workflow: a planner, retrieval, a writer and a critic with at most two revisions, which the author calls agentic
      score: whether an answerable question was answered and an unanswerable one refused
      ours: We chose this score, and it does not say that an answer is right.
      lacked: A planner and a critic; their gain may be chance
      caveats:
        - >-
          This is one of four retrieval settings. The author reports larger gains with weaker
          retrieval: mean false refusals fall from 28% to 18%.
      checked: False refusals of 18% and 16%, and right refusals of 100% in both, equal the source's.
      paths: >-
        evals/results/generation-20260712-011239Z/anthropic--hybrid--none--{vanilla,agentic}.jsonl,
        evals/golden/v2.jsonl

Virginia land grants:
  by: ryanmio for a study of geolocating colonial Virginia land grants
  repository: ryanmio/colonial-virginia-llm-geolocation
  commit: 074a7603424027f25841885f49aba3971ccc6210
  licence: MIT
  licence_file: LICENSE-geolocate.txt
  task: Locate colonial land grants
  arms:
    pipeline: one model call
    agent: a loop with geocoding and centroid tools
  score: whether the error is at most 25 km
  ours: We chose that threshold. The source gives kilometres.
  runs:
    geolocate-gpt-4.1:
      model: GPT-4.1
      lacked: A geocoder, which gave no gain
      caveats:
        - Within 10, 25 and 50 km the pipeline has 9, 21 and 37 of 43 grants, and the agent 7, 14 and 32.
      checked: The same rows give the source's mean errors of 28.5 and 37.2 km.
      paths: analysis/full_results.csv, methods M-4 and T-4, is_locatable = 1
    geolocate-o4-mini:
      model: o4-mini
      lacked: A geocoder, which is not shown to help
      warning: which arm leads depends on our threshold
      caveats:
        - >-
          Within 10, 25 and 50 km the pipeline has 3, 16 and 27 of 43 grants, and the agent 6, 14
          and 30. So which arm leads depends on the threshold.
      checked: The source's mean errors are 41.6 and 37.6 km. The same rows give 41.6 and 37.7.
      paths: analysis/full_results.csv, methods M-1 and T-1, is_locatable = 1
