"""A link opens only what was dealt to it, and nothing tells a reviewer an author, or an author a reviewer."""

import io
import re

import pytest
from PIL import Image

from tests.rounds.classroom import make_roster, write_work

ROSTER = make_roster()


def list_routes(site, blueprint):
    """Return the method and the address of each route of one page, with SECRET for the link's secret."""
    routes = []
    for rule in site.app.url_map.iter_rules():
        if rule.endpoint.startswith(f"{blueprint}."):
            address = re.sub(r"<int:\w+>", "0", rule.rule.replace("<int:number>", "1")).replace("<secret>", "SECRET")
            choices = re.search(r"<any\((.*)\):\w+>", address)
            addresses = [address.replace(choices[0], name) for name in choices[1].split(", ")] if choices else [address]
            routes += [("POST" if "POST" in rule.methods else "GET", address) for address in addresses]
    return routes


def request(site, method, address, secret):
    body = (
        {"scores": [1, 1], "close": True, "person": "stu000", "draft": "x", "version": 0} if method == "POST" else None
    )
    return site.client.open(address.replace("SECRET", secret), method=method, json=body)


def secret_of(site, person):
    return site.path_of(person).split("/")[2]


def test_every_route_refuses_a_link_of_the_other_kind_an_old_link_and_a_guess(site):
    site.do_all()
    replaced, dropped = secret_of(site, "stu001"), secret_of(site, "stu002")
    site.round.links(replace="stu001")
    site.round.adjust(drop="stu002")
    before = site.round.status().to_json()
    others = {"reviewer": secret_of(site, "staff"), "staff": secret_of(site, "stu000")}
    for blueprint, other_kind in others.items():
        routes = list_routes(site, blueprint)
        assert len(routes) >= 10
        for method, address in routes:
            for secret in (other_kind, replaced, dropped, "x" * 32, "é"):
                assert request(site, method, address, secret).status_code == 404, address
    assert site.round.status().to_json() == before
    assert site.get("stu001", "home").json["answered"] == [1, 2, 3]


def test_no_route_gives_one_reviewer_the_review_of_another(site):
    site.answer("stu000", site.take("stu000"))
    routes = [route for route in list_routes(site, "reviewer") if "/reviews/1" in route[1]]
    assert len(routes) == 6
    for method, address in routes:
        assert request(site, method, address, secret_of(site, "stu001")).status_code == 404, address
    for route in ("reviews/0", "reviews/2", "reviews/1/work/1/0", "reviews/1/work/0/1", "reviews/1/work/0/0/0"):
        assert site.get("stu000", route).status_code == 404, route


@pytest.mark.parametrize("options", [{}, {"rank": True}, {"pairs": True, "reviews": 6}])
def test_no_reply_holds_anybody_elses_name_id_or_file(open_site, options):
    site = open_site(**options)
    replies = []
    site.app.after_request(lambda reply: replies.append(reply) or reply)
    for person, name in zip(ROSTER["student"], ROSTER["name"], strict=True):
        while review := site.take(person):
            site.answer(person, review, comments=[f"Well argued. - {name}"] * len(review["stars"]))
        sent = " ".join(f"{reply.headers} {reply.get_data(as_text=True)}" for reply in replies)
        assert re.findall(r"stu\d+|\.txt", sent) == []
        assert [other for other in ROSTER["name"] if other in sent] == [name]
        replies.clear()
    site.round.release()
    for person, name in zip(ROSTER["student"], ROSTER["name"], strict=True):
        home = site.get(person, "home")
        assert set(re.findall(r"stu\d+", home.text)) == {person}
        assert {word for word in " ".join(ROSTER["name"]).split() if word in home.text} == set(name.split())
        assert set(home.json["result"]["comments"]) == {"Well argued. - [a student]"}


def test_nothing_of_a_result_shows_before_the_release_or_after_it_is_withdrawn(site):
    site.do_all(comments=["Secret until the release."])
    assert site.get("stu000", "home").json["result"] is None
    assert site.post("stu000", "second-look", text="Why?").status_code == 422
    site.round.release()
    site.round.adjust(reopen=True)
    assert site.get("stu000", "home").json["result"] is None


def test_the_order_of_comments_and_scores_is_not_that_of_their_writers(site):
    for number, person in enumerate(ROSTER["student"]):
        site.do_share(person, comments=["hgfedcba"[number] * 3], scores=[number, 0])
    site.round.release()
    result = site.get("stu000", "home").json["result"]
    assert result["comments"] == sorted(result["comments"])
    assert result["criteria"] == sorted(result["criteria"])


def test_the_first_piece_dealt_does_not_follow_the_roster(open_site):
    site = open_site(size=40)
    firsts = [site.take(f"stu{number:03}")["stars"][0] for number in range(20)]
    assert firsts != sorted(firsts) and len({(stars - number) % 40 for number, stars in enumerate(firsts)}) > 5


def test_a_photograph_loses_its_metadata_and_html_arrives_as_source(open_site, tmp_path):
    work = write_work(tmp_path / "in", [])
    exif = Image.Exif()
    exif[0x013B] = "Ana Ruiz"
    Image.new("RGB", (40, 40), "red").save(work / "stu000.jpg", exif=exif)
    (work / "stu001.html").write_text("<script>alert(1)</script>")
    site = open_site(size=2, work=work, reviews=1)
    for person in ("stu000", "stu001"):
        site.post(person, "next")
    source = site.get("stu000", "reviews/1/work/0/0")
    assert (source.mimetype, source.json["kind"]) == ("application/json", "code")
    assert source.headers["X-Content-Type-Options"] == "nosniff"
    picture = site.get("stu001", "reviews/1/work/0/0/0")
    assert b"Ruiz" not in picture.data and Image.open(io.BytesIO(picture.data)).size == (40, 40)
    assert not {"ETag", "Last-Modified", "Content-Disposition"} & set(picture.headers.keys())


def test_other_sites_and_other_host_names_are_refused(site):
    address = site.path_of("stu000") + "next"
    assert site.client.post(address, json={}, headers={"Origin": "https://example.org"}).status_code == 403
    assert site.client.post(address, json={}, headers={"Host": "example.org"}).status_code == 403


def test_the_staffs_page_cannot_make_the_server_read_a_path(site, tmp_path):
    assert site.post("staff", "adjust", work=str(tmp_path / "handed-in")).status_code == 400


def test_a_link_that_lost_its_last_slash_is_never_sent_on_to_plain_http(site):
    assert site.client.get(site.path_of("stu000").rstrip("/")).location == site.path_of("stu000")
