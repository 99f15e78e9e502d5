import re

from playwright.sync_api import expect


def query_box(page):
    return page.get_by_role("textbox", name="Search code")


def query_of(request):
    return request.post_data and request.post_data_json["value"].get("query")


def choose(page, name, typed):
    page.get_by_role("button", name=f"{name}:").click()
    page.get_by_role("combobox").fill(typed)
    page.get_by_role("option").first.click()


def test_typing_shows_numbered_coloured_and_marked_code(visit):
    page = visit()
    query_box(page).press_sequentially("authenticate_user")
    expect(page.locator(".results")).to_have_attribute("aria-busy", "false")
    hit = page.locator(".hit").first
    expect(hit.get_by_role("heading")).to_have_text("authenticate_user")
    expect(hit.locator(".number").first).to_have_attribute("data-row", "5")
    expect(hit.locator(".keyword").first).to_have_text("def")
    expect(hit.locator("mark").first).to_contain_text("authenticate")


def test_marks_land_on_the_match_after_chinese_and_emoji(visit):
    page = visit(q='"🎉" path:OrderService')
    expect(page.locator("mark")).to_have_text(["🎉"])
    visit(page, q='/"\\);$/ path:OrderService')
    expect(page.locator("mark")).to_have_text(['");'])


def test_a_match_deep_in_a_snippet_or_far_along_a_line_is_shown(visit):
    page = visit(q="settle_ledger reconcile_balances")
    hit = page.locator(".hit").first
    expect(hit).to_contain_text("def settle_ledger")
    expect(hit).to_contain_text("reconcile_balances")
    expect(hit.locator(".line")).to_have_count(10)
    hit.get_by_role("button", name="Show 27 more lines").click()
    expect(hit.locator(".line")).to_have_count(37)
    visit(page, q='"far_right_marker"')
    expect(page.locator("mark")).to_be_in_viewport()


def test_filters_narrow_the_hits_and_survive_a_reload(visit, site):
    page = visit(q="/^(def|package) /")
    choose(page, "Language", "java")
    expect(page.locator(".path")).to_have_text([re.compile(r"\.java:")] * 2)
    page.get_by_role("button", name="Clear filters").click()
    choose(page, "Repository", "shop")
    query_box(page).fill('"refund_on_release"')
    choose(page, "Branch", "main")
    expect(page.get_by_text("The filters may be hiding it.")).to_be_visible()
    choose(page, "Branch", "rel")
    page.reload()
    expect(page.locator(".path")).to_have_text(["refund.py:1"])
    expect(page.get_by_role("button", name=f"Repository: {site.shop['repoName']}")).to_be_visible()


def test_paging_reaches_every_hit_and_back_retraces_the_steps(visit):
    page = visit()
    query_box(page).press_sequentially('"PagedJob"')
    expect(page.get_by_role("status")).to_have_text("25 results")
    seen = []
    for number, size in enumerate((10, 10, 5), 1):
        if number > 1:
            page.get_by_role("button", name="Next").click()
        expect(page.locator(".pager [aria-current=page]")).to_have_text(str(number))
        expect(page.locator(".hit")).to_have_count(size)
        seen += page.locator(".path").all_inner_texts()
    assert len(set(seen)) == 25
    for number in "21":
        page.go_back()
        expect(page.locator(".pager [aria-current=page]")).to_have_text(number)
    # All ten keystrokes made one history entry.
    page.go_back()
    expect(query_box(page)).to_have_value("")
    visit(page, q='"PagedJob"', page=9)
    page.get_by_role("button", name="Go to the first page").click()
    expect(page.locator(".hit")).to_have_count(10)


def test_nothing_is_sent_until_a_pinyin_composition_ends(visit):
    page = visit(q="order")
    expect(page.locator(".hit").first).to_be_visible()
    sent = []
    page.on("request", lambda request: query_of(request) and sent.append(query_of(request)))
    input_method = page.context.new_cdp_session(page)
    query_box(page).select_text()
    input_method.send("Input.imeSetComposition", {"text": "qu xiao", "selectionStart": 7, "selectionEnd": 7})
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    expect(query_box(page)).to_have_value("qu xiao")
    input_method.send("Input.insertText", {"text": "取消订单"})
    expect(page.locator(".hit mark").first).to_contain_text("取消")
    assert sent == ["取消订单"]


def test_a_slow_old_reply_never_replaces_a_newer_one(visit):
    page = visit()
    held = []
    page.route("**/messages", lambda to: held.append(to) if query_of(to.request) == '"PagedJob"' else to.continue_())
    query_box(page).fill('"PagedJob"')
    query_box(page).fill('"purgeDrafts"')
    expect(page.locator("mark")).to_have_text(["purgeDrafts"])
    with page.expect_request_finished(lambda request: query_of(request) == '"PagedJob"'):
        held[0].continue_()
    page.evaluate("new Promise(done => setTimeout(() => requestAnimationFrame(done), 100))")
    assert page.locator("mark").all_inner_texts() == ["purgeDrafts"]


def test_keystrokes_do_not_pile_up_on_a_slow_server(visit):
    page = visit()
    held = []
    page.route("**/messages", lambda to: held.append(to) if query_of(to.request) else to.continue_())
    query_box(page).press_sequentially('"purgeDrafts"')
    assert len(held) == 3
    with page.expect_request(lambda request: query_of(request) == '"purgeDrafts"'):
        held[0].continue_()
    page.unroute("**/messages")
    expect(page.locator("mark")).to_have_text(["purgeDrafts"])


def test_markup_in_code_names_and_queries_stays_text(visit):
    page = visit(q='"<img src=x onerror=alert(2)>"')
    expect(page.locator(".path")).to_have_text("<img src=x onerror=alert(1)> 模板 #1&.html:1")
    page.get_by_role("button", name="View file").click()
    page.reload()
    expect(page.locator(".file-text")).to_contain_text('<script>alert("probe")</script>')
    expect(page.locator("#panel img, #panel script")).to_have_count(0)
    refusal = page.evaluate("() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.message } }")
    assert "TrustedHTML" in refusal


def test_empty_failed_and_degraded_searches_say_what_to_do(visit, site):
    page = visit(q='"no such text anywhere"')
    expect(page.get_by_text("match exactly, letter case included")).to_be_visible()
    query_box(page).fill("/order(/")
    refusal = site.stack.send("request_codesearch_code_list", {"query": "/order(/"}).json()["error"]
    expect(page.get_by_role("alert")).to_contain_text(refusal["message"])

    page.context.set_offline(True)
    query_box(page).fill('"purgeDrafts"')
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("mark")).to_have_text(["purgeDrafts"])

    site.embeddings.fail_with = 500
    try:
        query_box(page).fill("release the stock of an order")
        expect(page.get_by_text("Keyword matches only")).to_be_visible()
        expect(page.locator(".hit").first).to_contain_text("stock")
    finally:
        site.embeddings.fail_with = None
