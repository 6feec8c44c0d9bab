"""The app, in Chromium."""

import ast
import os
import re
import shutil
from decimal import Decimal
from pathlib import Path

import pytest

from bench.serving import serving
from bench.simulate import simulate_class
from peerrank.data.reading import Layout
from peerrank.io.roles import ROLES
from peerrank.web.tasks import offered_options, takes_file
from tests.web.browsing import App, expect, tab_to

pytestmark = [pytest.mark.browser, pytest.mark.usefixtures("beside_examples")]

GRADE = "Grade an assignment"
ESSAYS = "examples/course/essay1.csv"
RUBRIC = "examples/course/rubric.csv"
GRADEBOOK = "examples/course/gradebook-export.csv"
REVIEWS = "examples/class/reviews.csv"
ROSTER = "examples/class/roster.csv"
STAFF = "examples/class/staff.csv"
TEAMS = "examples/assign/roster.csv"
SCORES = "Judgements: scores"


@pytest.fixture
def app(page, server):
    """The page, which must ask nothing of any other server."""
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    yield App(page, server.url)
    assert all(url.removeprefix("blob:").startswith((server.url, "data:")) for url in asked)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


# The jobs


def test_an_example_goes_to_its_report_by_keyboard_on_a_dark_phone(app):
    page = app.page
    page.set_viewport_size({"width": 320, "height": 700})
    page.emulate_media(color_scheme="dark")
    tab_to(page, GRADE)
    page.keyboard.press("Enter")
    expect(app.screen).to_be_visible()
    tab_to(page, "Peer reviews of essays")
    page.keyboard.press("Enter")
    expect(app.read_as).to_contain_text("120 judgements, 20 items, 20 raters")
    expect(app.read_as).to_contain_text("'s05' gave 'essay-01' the score 6.")
    tab_to(page, "Run")
    page.keyboard.press("Enter")
    expect(app.report.locator("tr.opens").first).to_contain_text("essay-")
    expect(app.command).to_have_text("peerrank grade class-reviews.csv --out results")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320

    # Each menu of roles is as wide as its longest entry.
    menu = app.field("Role of Score")
    shown_width = menu.bounding_box()["width"]
    assert (
        menu.evaluate("menu => { menu.style.flex = 'none'; menu.style.maxWidth = 'none'; return menu.offsetWidth }")
        <= shown_width
    )


def test_files_dropped_together_are_told_apart_whatever_their_names(app, cli):
    disguised = [
        shutil.copy(RUBRIC, "reviews.csv"),
        shutil.copy(GRADEBOOK, "rubric.csv"),
        shutil.copy(ESSAYS, "my roster.csv"),
    ]
    app.drop(*disguised)
    assert app.uses() == {"reviews.csv": "Rubric", "rubric.csv": "Class list", "my roster.csv": "Reviews"}
    app.field("Write a page for each student").check()
    app.run()
    assert {row["question"] for row in app.table("items.csv")} == {
        "total",
        "Argument",
        "Evidence",
        "Structure",
        "Style",
    }
    app.check_that_the_command_gives_the_same_files(cli)
    app.check_that_no_flag_shows()

    app.field("What rubric.csv is").select_option(label="Not used")
    app.run()
    expect(app.command).not_to_contain_text("--roster")


def test_a_class_list_alone_is_never_graded(app):
    app.open(GRADE, TEAMS)
    assert app.uses() == {"roster.csv": "Class list"}
    app.press("Run")
    expect(app.alert).to_contain_text("needs a file that is marked “Reviews”")
    app.press("Plan reviews instead")
    app.field("Reviews of each piece of work").fill("2")
    app.run()
    expect(app.command).to_have_text("peerrank assign roster.csv --reviews 2 --out results")
    app.check_that_no_flag_shows()


def test_too_many_reviews_give_the_servers_message_and_its_way_on(app):
    app.drop(TEAMS, write("first.csv", "rater,item\ns1,x\n"), write("second.csv", "rater,item\ns2,y\n"))
    app.field("What first.csv is").select_option(label="Conflicts")
    app.field("What second.csv is").select_option(label="Conflicts")
    app.press("Run")
    expect(app.alert).to_contain_text("Fill in “Reviews of each piece of work”.")
    app.field("Reviews of each piece of work").fill("30")
    app.press("Run")
    expect(app.alert).to_contain_text("Cannot give each submission 30 reviews")
    app.check_that_no_flag_shows()
    app.alert.get_by_role("button").click()
    expect(app.command).to_contain_text("--conflicts first.csv --conflicts second.csv")
    assert int(app.field("Reviews of each piece of work").input_value()) < 30


def test_pairs_offer_the_next_pairs(app):
    app.drop("examples/pairs/round1.csv")
    expect(app.screen.locator("[name=feedback]")).to_have_count(0)
    app.field("Pairs to judge next").fill("12")
    app.run()
    assert len(app.table("next_pairs.csv")) == 12
    app.check_that_no_flag_shows()


def test_models_are_ticked_where_the_file_has_some(app):
    app.drop("examples/tickets/labels.csv", "examples/tickets/gold.csv")
    assert app.uses() == {"labels.csv": "Annotations", "gold.csv": "Known answers"}
    models = app.screen.get_by_role("group", name="Raters that are models")
    expect(models).to_be_hidden()
    app.press("Remove gold.csv")
    app.drop("examples/tickets/with-models.csv")
    assert app.uses() == {"labels.csv": "Not used", "with-models.csv": "Annotations"}
    models.get_by_label("llm-large").check()
    app.run()
    expect(app.command).to_have_text("peerrank agree with-models.csv --model-raters llm-large --out results")
    expect(app.report.locator(".warnings")).to_contain_text(
        "“Raters that are models: llm-large, llm-medium, llm-small”"
    )
    app.check_that_no_flag_shows()


def test_a_decimal_comma_is_read_and_the_result_names_unused_files(app):
    app.drop("examples/pairs/round1.csv", "examples/course/plan1.csv")
    app.screen.get_by_label("Mean", exact=True).fill("70")
    app.press("Run")
    expect(app.alert).to_contain_text("Fill in both boxes of “Curve”")
    app.field("Standard deviation").fill("7,5")
    app.run()
    expect(app.command).to_contain_text("--curve 70,7.5")
    expect(app.screen.locator(".result")).to_contain_text("This result does not use 'plan1.csv'.")


# The reading


def test_one_change_never_alters_another_columns_role(app, cli):
    header, *rows = Path(ESSAYS).read_text(encoding="utf-8").splitlines()
    lines = [f"{header},Comments", *(f"{row},Remark number {n} is rather long." for n, row in enumerate(rows))]
    app.open(GRADE, write("essays.csv", "\n".join(lines)))
    before = app.roles()
    for column, role, n_judgements in [
        ("Style", "Leave it out", 330),
        ("Style", SCORES, 440),
        ("Comments", "Comments or text", 550),
    ]:
        app.set_role(column, role)
        assert app.roles() == before | {column: role}
        expect(app.read_as).to_contain_text(f"{n_judgements} judgements")

    app.set_role("Submitted", "Assignment or track")
    app.set_role("Submitted", "When it was judged")
    app.set_role("Evidence", "Leave it out")
    app.field("Write a page for each student").check()
    app.field("Put the reviewers' comments").check()
    app.run()
    assert {row["question"] for row in app.table("items.csv")} == {"Argument", "Structure", "Style"}
    Path("reading.toml").write_bytes(app.download("reading.toml"))
    app.check_that_the_command_gives_the_same_files(cli)
    assert any(
        "Remark number 0" in page.read_text(encoding="utf-8") for page in Path("results/feedback").glob("*.html")
    )


def test_a_criterion_of_the_rubric_cannot_be_left_out_and_still_count(app):
    app.open(GRADE, ESSAYS, RUBRIC)
    app.set_role("Style", "Leave it out")
    app.press("Run")
    expect(app.alert).to_contain_text("leaves out 'Style', which the rubric counts")
    app.set_role("Style", SCORES)
    app.run()


def test_the_right_roles_can_be_set_after_a_wrong_suggestion(app):
    rows = [f"p{n % 6},p{(n % 6 + 1 + n // 6) % 6},{n * 7 % 4 // 2}" for n in range(30)]
    app.open(GRADE, write("marks.csv", "\n".join(["left,right,c", *rows])))
    app.read_as.get_by_role("button", name="put").first.click()
    app.settle()
    assert app.roles()["left"] == "Left item of a pair"
    app.set_role("left", "Who judged")
    app.check_that_no_flag_shows()
    app.set_role("right", "What was judged")
    app.set_role("c", SCORES)
    expect(app.read_as).to_contain_text("30 judgements, 6 items, 6 raters")
    expect(app.read_as).to_contain_text("'p1' gave 'p0' the score 1.")


def test_a_table_that_is_not_understood_gets_its_roles_by_hand(app):
    app.open(
        GRADE, write("marks.csv", "a,<i>b</i>,c\n" + "".join(f"p{n % 5},q{n // 5},{n * 7 % 4}\n" for n in range(30)))
    )
    app.check_that_no_flag_shows()
    app.set_role("a", "What was judged")
    expect(app.read_as).to_contain_text("needs a column with the role “Who judged”")
    app.set_role("<i>b</i>", "Who judged")
    app.set_role("c", SCORES)
    expect(app.read_as).to_contain_text("30 judgements, 5 items, 6 raters")
    assert app.page.locator("i").count() == 0


def test_an_edit_keeps_the_order_of_columns_that_are_named_by_numbers(app):
    columns = '[["judge", "rater"], ["3", "value"], ["2", "value"], ["1", "value"]]'
    script = f"""async () => {{
        const {{ asOption }} = await import("./assets/roles.js");
        return JSON.stringify(asOption({{ table: [{{ columns: {columns} }}] }}));
    }}"""
    assert re.findall(r'"(\d)"', app.page.evaluate(script)) == ["3", "2", "1"]


# Choices last


def test_choices_survive_wrong_files_and_the_back_button(app):
    app.open(GRADE, ESSAYS, GRADEBOOK, RUBRIC)
    app.field("Pass mark or bands").fill("60")
    app.set_role("Submitted", "Leave it out")
    chosen = app.uses()
    app.drop("examples/letters/scans/letter.png")
    expect(app.screen).to_contain_text("letter.png: this is not text")
    app.drop(ESSAYS)
    app.drop(GRADEBOOK)
    app.press("Remove letter.png")

    def check_choices():
        expect(app.field("Pass mark or bands")).to_have_value("60")
        expect(app.read_as).to_contain_text("440 judgements")
        assert app.uses() == chosen
        assert app.roles()["Submitted"] == "Leave it out"

    check_choices()
    app.page.go_back()
    expect(app.page.get_by_text("What do you want to do?")).to_be_visible()
    app.page.go_forward()
    check_choices()

    # After a visit to another page, only the files' contents have to be given again.
    app.page.go_back()
    app.page.go_back()
    app.page.go_forward()
    app.open(GRADE)
    app.press("Run")
    expect(app.alert).to_contain_text("Choose 'essay1.csv', 'gradebook-export.csv', 'rubric.csv' again.")
    app.drop(ESSAYS, GRADEBOOK, RUBRIC)
    check_choices()
    app.run()
    expect(app.command).to_contain_text("--cutoff 60")


def test_run_works_straight_after_typing_and_cutoffs_mean_what_was_typed(app):
    app.open(GRADE, REVIEWS, ROSTER, STAFF)
    assert app.uses() == {"reviews.csv": "Reviews", "roster.csv": "Class list", "staff.csv": "Staff grades"}
    app.run()
    app.field("Pass mark or bands").click()
    app.page.keyboard.type("A=8 B=6")
    expect(app.screen).to_contain_text("Out of date")
    button = app.screen.get_by_role("button", name="Run")
    button.scroll_into_view_if_needed()
    box = button.bounding_box()
    app.page.mouse.click(box["x"] + 9, box["y"] + 9, delay=200)
    expect(app.command).to_contain_text("A=8 B=6")
    gradebook = {row["Student"]: row for row in app.table("gradebook.csv")}
    assert {"A", "B"} < {row["band"] for row in gradebook.values()}
    assert gradebook["s01"]["grade"] == "8.5"

    app.field("Pass mark or bands").fill("7,5")
    app.press("Run")
    expect(app.alert).to_contain_text("“Pass mark or bands” '7,5' could hold the number 7.5")


def test_the_gradebook_has_two_decimals(app):
    app.open(GRADE, REVIEWS, ROSTER)
    app.run()
    assert min(Decimal(row["grade"] or 0).as_tuple().exponent for row in app.table("gradebook.csv")) == -2


# The result


def test_a_link_in_the_report_scrolls_it(app):
    app.open(GRADE, REVIEWS)
    app.run()
    expect(app.report.locator("section").last).not_to_be_in_viewport()
    app.report.locator("nav a").last.click()
    expect(app.report.locator("section").last).to_be_in_viewport()


def test_the_command_works_with_awkward_file_names(app, cli):
    app.open(GRADE, shutil.copy(REVIEWS, "-x.csv"))
    app.run()
    expect(app.command).to_have_text("peerrank grade ./-x.csv --out results")
    app.check_that_the_command_gives_the_same_files(cli)

    app.choose(shutil.copy(ROSTER, "examples/-x.csv"))
    assert app.uses() == {"-x.csv": "Reviews", "-x-2.csv": "Class list"}
    app.run()
    expect(app.screen).to_contain_text("Save the second -x.csv there as -x-2.csv.")
    shutil.copy(ROSTER, "-x-2.csv")
    app.check_that_the_command_gives_the_same_files(cli)


def test_two_raters_files_of_one_name_are_both_read(app):
    first = write("ana/labels.csv", "item,label\na,x\nb,y\n")
    second = write("ben/labels.csv", "item,label\na,x\nb,x\n")
    app.open("Check annotators", first, second)
    assert app.uses() == {"labels.csv": "Annotations", "labels-2.csv": "Annotations"}
    expect(app.read_as).to_contain_text("4 judgements, 2 items, 2 raters")


# Failures


def test_a_changed_file_is_asked_for_again_and_a_folder_is_named(app):
    reviews = shutil.copy(REVIEWS, ".")
    app.open(GRADE, reviews)
    write(reviews, Path(reviews).read_text(encoding="utf-8") + "s99,essay-01,s01,5\n")
    os.utime(reviews, (0, 1_000_000))
    app.press("Run")
    expect(app.alert).to_contain_text("'reviews.csv' has changed or moved since you chose it. Choose it again.")
    app.drop("examples/class")
    expect(app.screen).to_contain_text("'class' is a folder")
    app.choose(reviews)
    app.run()
    assert "s99" in {row["rater"] for row in app.table("raters.csv")}


def test_a_refusal_and_a_lost_connection_each_show_a_message(app):
    app.open(GRADE, REVIEWS)
    app.page.route("**/v1/grade", lambda route: route.fulfill(status=413, body="Too large"), times=1)
    app.press("Run")
    expect(app.alert).to_contain_text("the files are too large")
    app.page.route("**/v1/grade", lambda route: route.abort(), times=1)
    app.press("Run")
    expect(app.alert).to_contain_text("The server did not answer")
    app.run()


def test_a_wrong_token_is_called_wrong(page):
    token = "a token that is long enough"
    with serving("--workers", 1, PEERRANK_TOKEN=token) as server:
        app = App(page, server.url)
        app.open(GRADE)
        app.screen.locator("[type=file]").set_input_files(REVIEWS)
        for message, typed in [("needs its token", "a guess"), ("That token is wrong", token)]:
            expect(page.locator("#sign-in")).to_contain_text(message)
            page.get_by_label("Token").fill(typed)
            page.keyboard.press("Enter")
        expect(app.read_as).to_contain_text("184 judgements")

        # The term uses the same token, and its request goes on by itself once that is given.
        page.get_by_label("Token").evaluate("field => field.value = ''")
        app.open("Choose another job")
        app.open("Run a term")
        app.field("Roster").set_input_files(GRADEBOOK)
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#term-list-gradeHeadings")).to_contain_text("Essay 1 (4411)")


def test_only_cancelling_a_run_stops_a_worker(app, server):
    server.await_idle(1)
    [worker] = server.workers()
    app.open(GRADE, write("large.csv", simulate_class(20_000).scores.to_csv(index=False)))
    column = next(name for name, role in app.roles().items() if role == SCORES)
    for role in ("Judgements: labels", "Leave it out", SCORES):
        app.field(f"Role of {column}").select_option(label=role)
    app.settle()
    expect(app.read_as).to_contain_text("100,000 judgements")
    assert server.workers() == [worker]

    for _ in range(2):
        app.press("Run")
        expect(app.screen.locator(".stage")).not_to_have_text("Sending…")
        app.press("Cancel")
        expect(app.screen.locator(".stage")).to_have_text("Cancelled.")
    worker.wait(timeout=20)
    app.choose(REVIEWS)
    app.press("Read them afresh")
    expect(app.read_as).to_contain_text("184 judgements")


# Words


def test_every_option_role_and_layout_has_words(app):
    def keys_of(module, name):
        return set(app.page.evaluate(f"async () => Object.keys((await import('./assets/{module}.js')).{name})"))

    for task in ("grade", "agree", "assign"):
        assert {name for name, option in offered_options(task).items() if not takes_file(option)} <= keys_of(
            "settings", "SETTINGS"
        )
    assert keys_of("roles", "ROLES") == set(ROLES)
    assert keys_of("roles", "LAYOUTS") == {"pairs", *Layout.__args__}


def texts_with_flags(package):
    """Yield each message in a package's source that names a flag, with 7 for whatever it fills in."""
    for path in package.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped.update(part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values)
        for node in nodes:
            if isinstance(node, ast.Constant | ast.JoinedStr) and node not in skipped:
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                text = "".join(str(part.value) if isinstance(part, ast.Constant) else "7" for part in parts)
                if re.search("(^| )--[a-z]", text) and text.endswith("."):
                    yield text


def test_no_message_of_the_source_keeps_a_flag(app, root):
    packages = [root / "src/peerrank" / name for name in ("io", "data", "grading", "agreement", "assignment")]
    texts = [text for package in packages for text in texts_with_flags(package)]
    script = """async (texts) => {
        const { inAppWords } = await import("./assets/messages.js");
        return texts.map((text) => inAppWords(text));
    }"""
    assert len(texts) > 100
    assert [text for text in app.page.evaluate(script, texts) if re.search("--[a-z]", text)] == []
    kept = "The rater's item '--gold' is odd."
    assert app.page.evaluate(script, [kept, "top (--top) must be 1."]) == [kept, "“Top places” must be 1."]


def test_the_terms_messages_name_its_fields_and_keep_the_users_text(app):
    script = """async (texts) => {
        const [{ inAppWords }, { JOBS }] = [await import("./assets/messages.js"), await import("./assets/jobs.js")];
        return texts.map((text) => inAppWords(text, JOBS.term));
    }"""
    reworded = {
        "Give the key 'scale', such as scale = [0, 25].": "Give “Range of scores”, such as 0 to 25.",
        "Give options = { curve = [70, 10] }.": "Give 70, 10 under “Curve”.",
        "5 is outside --scale 0,4.": "5 is outside “Range of scores” 0 to 4.",
        "'weight = 2' and 'a --gold b' are odd.": "'weight = 2' and 'a --gold b' are odd.",
    }
    assert app.page.evaluate(script, list(reworded)) == list(reworded.values())
