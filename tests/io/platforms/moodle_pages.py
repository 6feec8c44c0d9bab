"""Writing a workshop's page with Moodle's classes and links, from the rows of its web service's grades report."""

from html import escape

SITE = "https://moodle.example.org"
NAMES = {
    16: "Tara Teach",
    17: "Ana Álvarez",
    18: "Ben O'Brien",
    19: "Cho Kim",
    20: "Dev Patel",
    21: "Eli Müller",
    22: "Fay Smith",
    23: "Fay Smith",
    24: "Gus Lee, Jr.",
    25: "明 王",
    26: "Ida Novak",
    27: "Jon Okafor",
    28: "Kai -",
}


def paging_bar(page, n_pages):
    links = [
        f'<li class="page-item {"active" if number == page else ""}"><a class="page-link">{number}</a></li>'
        for number in range(1, n_pages + 1)
    ]
    arrow = '<li class="page-item"><a class="page-link">&raquo;<span class="sr-only">Next page</span></a></li>'
    return f'<nav class="pagination"><ul>{"".join(links)}{arrow}</ul></nav>'


def initials_bar(chosen=""):
    links = [f'<li class="initialbarall page-item {"" if chosen else "active"}"><a>All</a></li>']
    links += [f'<li class="page-item {"active" if letter == chosen else ""}"><a>{letter}</a></li>' for letter in "AK"]
    return f'<div class="initialbar firstinitial"><ul class="pagination">{"".join(links)}</ul></div>'


def group_menu(chosen):
    options = [
        f'<option value="{value}" {"selected" if name == chosen else ""}>{name}</option>'
        for value, name in enumerate(["All participants", "Red", "Blue"])
    ]
    return f'<div class="groupselector"><select name="group">{"".join(options)}</select></div>'


def workshop_page(
    rows,
    *,
    controls="",
    heading="Grade for submission (of 80)",
    number=str,
    names=NAMES,
    shows_names=True,
    title="Essay",
    module=2,
):
    """Return the whole page. With no `heading`, it is of the assessment phase, which has no total grades."""

    def grade(value):
        return "-" if value is None else number(value)

    def picture(user):
        return f'<a href="{SITE}/user/view.php?id={user}&amp;course=3"><img src="Essay_files/f2.png" alt=""></a>'

    def assessment(entry, side):
        weight = "" if entry["weight"] == 1 else f' @ <span class="weight">{entry["weight"]}</span>'
        own_grade = grade(entry["gradinggrade"])
        if entry["gradinggradeover"] is not None:
            own_grade = f"<del>{own_grade}</del> / <ins>{grade(entry['gradinggradeover'])}</ins>"
        name = f'<span class="fullname">{escape(names[entry["userid"]])}</span>'
        sign = "&lt;" if side == "received" else "&gt;"
        user = f' {sign} <span class="user">{picture(entry["userid"])}{name}</span>' if shows_names else ""
        return (
            f'<td class="{side}grade {"null" if entry["grade"] is None else "notnull"}"><div class="assessmentdetails">'
            f'<a class="grade" href="{SITE}/mod/workshop/assessment.php?asid={entry["assessmentid"]}">'
            f'<span class="grade">{grade(entry["grade"])}</span> <span class="gradinggrade">({own_grade})</span>'
            f"{weight}</a>{user}</div></td>"
        )

    def block(row):
        height = max(len(row["reviewedby"]), len(row["reviewerof"]), 1)
        columns = []
        for side, entries in (("received", row["reviewedby"]), ("given", row["reviewerof"])):
            cells = [assessment(entry, side) for entry in entries]
            columns.append(cells + [f'<td class="{side}grade null">-</td>'] * (height - len(cells)))
        received, given = columns
        work = '<div class="info">No submission found for this user</div>'
        if row["submissionid"]:
            address = f"{SITE}/mod/workshop/submission.php?cmid={module}&amp;id={row['submissionid']}"
            work = f'<a class="title" href="{address}">{escape(row["submissiontitle"])}</a>'
        total = grade(row["submissiongrade"])
        if row["submissiongradeover"] is not None:
            total = f"<del>{total}</del><br><ins>{grade(row['submissiongradeover'])}</ins>"
        person = f"{picture(row['userid'])}<span>{escape(names[row['userid']])}</span>"
        first = [
            f'<td class="participant" rowspan="{height}">{person}</td>',
            f'<td class="submission" rowspan="{height}">{work}</td>',
            received[0],
            f'<td class="submissiongrade" rowspan="{height}">{total}</td>' if heading else "",
            given[0],
            f'<td class="gradinggrade" rowspan="{height}">{grade(row["gradinggrade"])}</td>' if heading else "",
        ]
        lines = [first, *zip(received[1:], given[1:], strict=True)]
        return "\n".join(f"<tr>{''.join(cells)}</tr>" for cells in lines)

    headings = ["First name / Last name", "Submission", "Grades received", "Grades given"]
    if heading:
        headings = [*headings[:3], heading, headings[3], "Grade for assessment (of 20)"]
    head = "".join(f'<th><span class="text">{text}</span></th>' for text in headings)
    body = "\n".join(map(block, rows))
    return f"""<!DOCTYPE html>
<!-- saved from url=(0054){SITE}/mod/workshop/view.php?id={module} -->
<html><head><meta charset="utf-8"><title>{title}</title>
<script>if (1 < 2) M.cfg = {{"row": "<td class='participant'>"}};</script></head>
<body><div class="page-header-headings"><h1>{title}</h1></div>
<p>Write 500 words.<table><tr><td class="submission">Due on Friday</table>
<div class="box generalbox gradesreport">{controls}
<table class="grading-report table-striped"><thead><tr>{head}</tr></thead><tbody>
{body}
</tbody></table></div></body></html>
"""
