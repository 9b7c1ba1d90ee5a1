"""The dashboard in a real browser."""

import re
from itertools import chain
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from app import PAGES
from benchmarks.harness import settle
from benchmarks.visitor import Visitor
from probing.core import paths
from probing.ui import lesson_files
from tests.browsing import (
    choices,
    choose,
    drawn,
    errors,
    go,
    offline,
    slide,
    visit,
)
from tests.helpers import EXAMPLE_TABLE, cli, treebank
from tests.planted import labelled


def test_every_page_opens_on_real_charts_with_nothing_downloaded(page, server):
    def check():
        drawn(page, ":is(.scatterlayer .point, .heatmaplayer image)")
        assert not errors(page)
        assert not page.get_by_test_id("stException").count()
        assert not page.get_by_test_id("stProgress").count()
        assert page.locator(".js-plotly-plot:has(canvas)").count() <= 4  # Browsers allow few.

    visit(page, server.url)
    check()
    for name in sorted(set(chain(*PAGES.values())) - {"home", "data", "runs", "transfer"}):
        go(page, name.capitalize())
        check()


def test_pick_a_model_a_dataset_and_a_layer_and_see_all_four_pictures(page, server, model):
    visit(page, f"{server.url}/layers?model=lstm-small&data=starter-verbs&limit=40")
    choose(page, "Model", model("gpt2"))
    choose(page, "Dataset", "starter (model-labelled)")
    page.goto(f"{page.url}&limit=120")
    expect(page.get_by_text("Best layer, chosen on dev")).to_be_visible()
    expect(
        page.get_by_text(re.compile(r"by layer \(test\)\s*tiny-gpt2 on starter"))
    ).to_be_visible()
    drawn(page)
    slide(page, "Home")
    slide(page, "ArrowRight")
    expect(page.get_by_text("Layer 1, up close")).to_be_visible()

    go(page, "Geometry")
    assert choices(page)["layer"] == "1"
    expect(
        page.get_by_text(re.compile(r"GDV of the word vectors by layer\s*tiny-gpt2"))
    ).to_be_visible()
    expect(page.get_by_text("UMAP of the word vectors in layer 1")).to_be_visible()
    page.wait_for_function("document.querySelectorAll('.scatterlayer .point').length > 1000")

    go(page, "Trees")
    expect(page.get_by_text("Reference (model-labelled) distances")).to_be_visible()
    expect(page.get_by_text("Predicted distances, layer 1")).to_be_visible()
    expect(page.locator(".heatmaplayer image")).to_have_count(3)
    expect(page.locator(".arcs path").nth(10)).to_be_attached()
    assert "gold" not in page.get_by_test_id("stMain").inner_text().lower()


def test_the_highlight_follows_the_layer_and_the_curves_are_not_drawn_again(page, server):
    visit(page, f"{server.url}/layers?layer=3")
    curves = page.locator(".js-plotly-plot").first
    marks = curves.locator(".shapelayer path")
    expect(marks.nth(3)).to_have_css("opacity", "1")
    curves.evaluate("plot => plot.dataset.seen = 'before'")
    slide(page, "ArrowRight")
    expect(marks.nth(4)).to_have_css("opacity", "1")
    expect(marks.nth(3)).to_have_css("opacity", "0")
    expect(curves).to_have_attribute("data-seen", "before")


def test_a_cell_of_the_confusion_matrix_lists_its_sentences(page, server):
    visit(page, f"{server.url}/layers")
    corner = page.locator(".js-plotly-plot").nth(1).locator(".scatterlayer .point").first
    corner.scroll_into_view_if_needed()
    corner.click(force=True)
    expect(page.locator("ul.examples li").first).to_contain_text("ADJ, read as ADJ")
    assert page.locator("ul.examples li mark").count() == page.locator("ul.examples li").count()
    page.locator("ul.examples a").first.click()
    expect(page.get_by_role("button", name="Download bert-base-uncased")).to_be_visible()


def test_long_work_waits_to_be_asked_survives_a_reload_and_can_be_cancelled(page, server):
    slow = "recipe=published&description_length=1&cross_validate=1&random_weights=1"
    visit(page, f"{server.url}/layers?model=lstm-small&data=starter-verbs&{slow}")
    expect(
        page.get_by_text(re.compile(r"up to about [\d.]+ (min|h) .* MB of disk"))
    ).to_be_visible()
    expect(page.get_by_role("button", name="Quicker")).to_be_visible()
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()


def test_a_model_that_cannot_be_downloaded_gets_one_message(page, server):
    visit(page, f"{server.url}/layers?model=no/model")
    offer = page.get_by_test_id("stAlertContentInfo")
    expect(offer).to_contain_text("is not known")
    expect(offer).not_to_contain_text("MB")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("cannot be reached")


def test_a_bad_address_falls_back_with_a_notice(page, server):
    visit(page, f"{server.url}/layers?layer=99&data=nowhere&task=nothing&seed=-1")
    assert page.get_by_test_id("stAlertContentWarning").count() == 4
    drawn(page)


def test_from_an_upload_to_its_curves_and_users_text_stays_text(page, server):
    nasty = ["<b>x</b> :red[$a$] :smile:", "![i](http://127.0.0.1:9/i) *=1+1*"]
    content = EXAMPLE_TABLE.read_text("utf-8").replace("text,label", "words,kind", 1)
    content = content.replace(",noun,", f",{nasty[0]},").replace(",verb,", f",{nasty[1]},")
    visit(page, f"{server.url}/data?model=lstm-small")
    upload = {"name": "My Table.csv", "mimeType": "text/csv", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    choose(page, "Text", "words")
    choose(page, "Label", "kind")
    for label in nasty:
        expect(page.get_by_text("120 sentences")).to_be_visible()
        assert label in page.get_by_text("120 sentences").inner_text().replace("\u2060", "")
    page.get_by_role("button", name="Save the dataset").click()
    page.get_by_role("link", name="Open in Layers").click()
    expect(
        page.get_by_text(re.compile(r"\(test\), .* view\s*lstm-small .* on my-table"))
    ).to_be_visible()
    drawn(page)
    expect(page.locator(".ytick text", has_text="<b>x</b>")).to_be_attached()
    assert not page.get_by_test_id("stMain").locator("img, .katex, td b").count()
    go(page, "Runs")
    page.get_by_role("link", name="Open in Geometry").click()
    expect(page.locator(".legendtext", has_text=nasty[0])).to_be_attached()


@pytest.mark.parametrize("task", ["tag", "regress"])
def test_from_a_bio_file_or_a_table_of_numbers_to_its_curves(page, server, task):
    rows = labelled(task, rows=150)
    if task == "tag":
        lines = (
            map("{} {}\n".format, *own) for own in zip(rows["tokens"], rows["tags"], strict=True)
        )
        content = "\n".join(map("".join, lines))
    else:
        content = rows.to_csv(index=False)
    visit(page, f"{server.url}/data?model=lstm-small")
    upload = {"name": f"my-{task}.txt", "mimeType": "text/plain", "buffer": content.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    proposed = {"tag": "Word labels", "regress": "Numbers"}[task]
    expect(page.get_by_role("combobox", name="Task to start with")).to_have_value(proposed)
    page.get_by_role("button", name="Save the dataset").click()
    page.get_by_role("link", name="Open in Layers").click()
    shown = {"tag": "Test spans by type", "regress": "Predicted against true"}[task]
    expect(page.get_by_text(shown)).to_be_visible()
    drawn(page)
    expect(page.locator(".ytitle").first).to_contain_text({"tag": "Span F1", "regress": "R²"}[task])
    assert not errors(page)


def test_mining_on_the_data_page(page, server):
    text = b"We gave up the plan.\nI gave up my seat.\nWe looked at the map.\nLook at this bird.\n"
    visit(page, f"{server.url}/data?section=mine")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": text}
    )
    expect(page.get_by_text("a.txt")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Mine", exact=True).click()
    expect(page.get_by_text("Saved as my-verbs")).to_be_visible()
    expect(page.locator("tr", has_text="give up")).to_contain_text("2")


def test_type_a_sentence_move_the_layer_and_share_the_link(page, server, tmp_path):
    def tree(tab):
        return tab.locator(".arcs svg").first.evaluate(
            "svg => [...svg.querySelectorAll('path')].map(p => p.outerHTML)"
        )

    visit(page, f"{server.url}/sentence?model=lstm-small&layer=0")
    box = page.get_by_role("textbox", name="Sentence")
    box.fill("My <i>old</i> friend from school often reads long books in the garden.")
    box.press("Enter")
    expect(page.locator(".arcs").first).to_contain_text("garden")
    before = tree(page)
    slide(page, "End")
    expect(page.get_by_text("The arc probe's tree in layer 2")).to_be_visible()
    after = tree(page)
    assert after != before
    with offline(tmp_path / "home") as restarted:
        page.context.clear_cookies()
        visit(page, page.url.replace(server.url, restarted.url))
        expect(page.get_by_text("The arc probe's tree in layer 2")).to_be_visible()
        assert tree(page) == after


def test_pasted_conllu_and_two_sides(page, server):
    pasted = quote(treebank("Dogs/NOUN/2 chase/VERB/0 cats/NOUN/2"))
    visit(page, f"{server.url}/sentence?model=lstm-small&text={pasted}")
    expect(page.get_by_text("Gold distances")).to_be_visible()
    visit(page, f"{server.url}/sentence?beside=model")
    expect(page.get_by_text("The left side's distances minus")).to_be_visible()
    page.get_by_text("Turn off the light, turn off the road").click()
    expect(page.get_by_text("Phrasal or prepositional?")).to_have_count(2)


def test_a_cell_of_the_profile_leads_to_its_run(page, server):
    visit(page, f"{server.url}/")
    targets = page.locator(".js-plotly-plot").first.locator(".scatterlayer .trace").last
    targets.locator(".point").nth(4 * 13 + 7).click(force=True)
    expect(
        page.get_by_text(re.compile(r"UUAS by layer.*\s*bert-base-uncased on ewt"))
    ).to_be_visible()
    assert choices(page)["layer"] == "7"


def test_runs_are_found_selected_and_handed_to_a_paper(page, server):
    visit(page, f"{server.url}/runs?of_task=pos&on_data=ewt&search=SMALL")
    page.get_by_role("button", name="Select the 2 that are listed").click()
    expect(page.get_by_text(re.compile("accuracy minus the second's is"))).to_be_visible()
    for label, start in (("Figure (PDF)", b"%PDF"), ("Table (LaTeX)", rb"\begin{table")):
        with page.expect_download() as download:
            page.get_by_role("link", name=label).click()
        assert download.value.path().read_bytes().startswith(start)


def test_a_report_opens_offline(page, tmp_path):
    cli("report", "verbs", "compare", "--out", tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    drawn(page)
    assert page.locator(".js-plotly-plot .main-svg").count() >= 10
    assert "Published" in page.locator("body").inner_text()


def test_each_lesson_has_the_student_predict_try_and_check(page, server):
    visit(page, f"{server.url}/lessons?lesson=glossary")
    for file in lesson_files.available().values():
        choose(page, "Lesson", lesson_files.title(file))
        expect(page.get_by_text("the experiment appears")).to_have_count(2)
        assert not page.get_by_text("Try it.").count()
        for number in range(2):
            page.get_by_test_id("stRadio").nth(number).locator("label").last.click()
            expect(page.get_by_text("Check your answer")).to_have_count(number + 1)
        drawn(page, ":is(.scatterlayer .point, .hm)")
        page.get_by_text("Check your answer").first.click()
        expect(page.get_by_text(re.compile("You (predicted it|said)"))).to_be_visible()
        assert not errors(page)
        assert not page.get_by_test_id("stException").count()
        assert "{{" not in page.get_by_test_id("stMain").inner_text()


def test_each_pasted_text_is_scored_and_stimuli_get_their_effects(page, server, tmp_path):
    visit(page, f"{server.url}/surprisal?models=lstm-small")
    for word in ("dog", "<b>cat</b>", "man"):
        page.get_by_label("Your text", exact=True).first.fill(f"The {word} sleeps.")
        page.get_by_role("button", name="Score it").click()
        expect(page.locator("table.scores").get_by_text(word)).to_be_visible()
    rows = (paths.ASSETS / "starter-garden-paths.tsv").read_text("utf-8").splitlines()
    (tmp_path / "paths.tsv").write_text("\n".join(rows[:-1]), "utf-8")
    page.locator("input[type=file]").set_input_files(tmp_path / "paths.tsv")
    page.get_by_label("Keep it under the name").fill("my-paths")
    page.get_by_role("button", name="Save the dataset").click()
    page.get_by_role("link", name="Open in Surprisal").click()
    lacking = page.get_by_role("alert").filter(has_text="item 20 (no intransitive_comma)")
    expect(lacking).to_be_visible()
    page.get_by_role("link", name="at the top of this page").click()
    expect(
        page.get_by_role("heading", name="Is it surprised where people are?")
    ).to_be_in_viewport()
    with page.expect_download() as saved:
        page.get_by_text("Every word's surprisal (CSV)").click()
    assert saved.value.path().read_text("utf-8-sig").startswith("item,condition,sentence,critical,")


def test_a_class_needs_the_code_and_visitors_are_kept_apart(page, tmp_path):
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect

    with offline(tmp_path / "home", "--classroom", "--model", "lstm-small") as room:
        (link,) = re.findall(r"http://\S+code=\S+", room.log.read_text())
        for address in ("/", "/layers?code=wrong", "/_stcore/health"):
            assert page.request.get(room.url + address).status == 403
        with pytest.raises(InvalidStatus):
            connect(room.url.replace("http", "ws") + "/_stcore/stream", proxy=None)
        visit(page, link)
        assert "code" not in page.url
        visit(page, f"{room.url}/data")
        page.locator("input[type=file]").set_input_files(EXAMPLE_TABLE)
        page.get_by_role("button", name="Save the dataset").click()
        page.get_by_role("link", name="Open in Layers").click()
        expect(page.get_by_text("Best layer, chosen on dev")).to_be_visible()
        mine = choices(page)["data"]
        (run,) = (tmp_path / "home" / "runs").iterdir()

        other = Visitor(room.url, link.rpartition("=")[2])
        for query in (
            {"data": mine},
            {"data": EXAMPLE_TABLE},
            {"run": run.name},
            {"model": "distilgpt2"},
        ):
            seen = other.open("layers", **query)
            assert seen.warnings
            assert "(small stand-in) on starter" in " ".join(seen.texts).replace("\\", "")
        other.close()
        page.context.clear_cookies()
        visit(page, link)
        for name in ("runs", "data?section=mine"):
            visit(page, f"{room.url}/{name}")
            shown = page.get_by_test_id("stMain").inner_text()
            assert not re.search(f"{mine}|Delete|Free the cache|on this machine", shown)
