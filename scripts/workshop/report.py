"""What a learner is told after a check: the faults, the progress, and the next step."""

from textwrap import indent

from scripts.workshop.course import PART_ONE, Blank, Course
from scripts.workshop.judging import Verdict

Verdicts = dict[str, Verdict]  # by the id of each blank that was judged
SHOWN = 3  # faults that are told in full
COMMAND = "python workshop.py"
MARKS = {"passed": "#", "taken": "t", "wrong": "x", "waiting": "?", "unwritten": "."}


def judged(course: Course, verdicts: Verdicts) -> list[tuple[Blank, Verdict]]:
    return [(b, verdicts[b.id]) for b in course.blanks if b.id in verdicts]


def listed(blanks: list[Blank]) -> str:
    names = ", ".join(blank.name for blank in blanks[:4])
    return names + (f" and {len(blanks) - 4} more" if len(blanks) > 4 else "")


def faults(course: Course, verdicts: Verdicts) -> list[str]:
    """A paragraph for each of the first faults. One that holds up many is told once."""
    groups: dict[tuple[str, str], list[Blank]] = {}
    for blank, verdict in judged(course, verdicts):
        if verdict.feedback:
            title = f"{blank.name} is not right yet ({blank.file})"
            key = (title if verdict.state == "wrong" else "", verdict.feedback)
            groups.setdefault(key, []).append(blank)
    paragraphs = [
        f"{title or f'{listed(blanks)} cannot be checked yet'}\n{indent(said, '    ')}"
        for (title, said), blanks in list(groups.items())[:SHOWN]
    ]
    if rest := [blanks[0] for blanks in list(groups.values())[SHOWN:]]:
        paragraphs.append(f"After those, see to {listed(rest)}.")
    return paragraphs


def progress(course: Course, verdicts: Verdicts) -> str:
    """A line for each chapter that was judged, with a mark for each of its blanks."""
    results = judged(course, verdicts)
    rows = []
    for chapter in course.chapters:
        own = [(b, verdict) for b, verdict in results if b.chapter == chapter.number]
        if own:
            marks = "".join(MARKS[verdict.state] for _, verdict in own)
            count = f"{sum(verdict.works for _, verdict in own)} of {len(own)}"
            taken = [blank for blank, verdict in own if verdict.state == "taken"]
            note = f"taken: {listed(taken)}" if taken else ""
            rows.append([f"ch{chapter.number:02}", chapter.title, marks, count, note])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    seen = {verdict.state for _, verdict in results}
    key = "   ".join(
        f"{mark} {state}" for state, mark in MARKS.items() if state in seen
    )
    return "\n".join([*lines, f"({key})"])


def next_step(course: Course, verdicts: Verdicts) -> str:
    undone = [pair for pair in judged(course, verdicts) if not pair[1].works]
    first_part = [blank for blank in course.blanks if blank.chapter <= PART_ONE]
    lines = []
    if first_part and all(
        b.id in verdicts and verdicts[b.id].works for b in first_part
    ):
        lines.append(f"Part I works. Train your GPT with: {COMMAND} run")
    if not undone:
        is_all = len(verdicts) == len(course.blanks)
        lines.append(
            "Every blank is done." if is_all else "Next: check the rest: pytest"
        )
        return "\n".join(lines)
    blank, verdict = next((pair for pair in undone if pair[1].feedback), undone[0])
    if verdict.state == "waiting":
        return "\n".join([*lines, "Next: mend the first fault above."])
    verb = "mend" if verdict.state == "wrong" else "write"
    lines.append(
        f"Next: {verb} {blank.name} in {blank.file}, with chapter {blank.chapter}."
    )
    lines.append(f"If you are stuck: {COMMAND} take {course.short_name(blank)}")
    return "\n".join(lines)


def report(course: Course, verdicts: Verdicts) -> str:
    ending = [progress(course, verdicts), next_step(course, verdicts)]
    return "\n\n".join([*faults(course, verdicts), *ending])
