"""Finding students where a file has their addresses and the roster their logins, or the other way round."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from peerrank.data.names import folded, split_address
from peerrank.io.people import is_short_number
from peerrank.io.roster.model import Roster


def with_logins(roster: Roster, names: Collection[str]) -> Roster:
    """Return the roster, able also to find those of a file's `names` that differ from an id only by a domain."""
    roster = replace(roster, aliases={}) if roster.aliases else roster
    unmatched = {folded(name) for name in names if not roster.rows_named(name)}
    if not unmatched:
        return roster
    rows_of_login: dict[str, set[int]] = defaultdict(set)
    roster_domains = set()
    for ids in (roster.students, *roster.other_ids):
        for row, student_id in enumerate(ids):
            login, domain = split_address(student_id)
            if domain:
                rows_of_login[login].add(row)
                roster_domains.add(domain)

    aliases = {name: sorted(rows_of_login[name]) for name in unmatched & rows_of_login.keys()}
    aliases = {name: rows for name, rows in aliases.items() if not is_short_number(name)}
    for address in unmatched & _find_school_addresses(roster, names, roster_domains):
        login, _ = split_address(address)
        aliases[address] = roster.rows_with_any_id(login)
    return replace(roster, aliases=aliases)


def _find_school_addresses(roster: Roster, names: Collection[str], roster_domains: set[str]) -> set[str]:
    """Return the addresses among the `names` that surely belong to the student with the same login.

    Anybody can be `ben` at some other domain. So the domain must be the school's: it is on the roster, or is the only
    one in the file and the roster together, or has several students' logins. A login that stands under two such domains
    may be two people, and is left out.
    """
    addresses = {(login, domain) for login, domain in map(split_address, names) if domain}
    all_domains = roster_domains | {domain for _, domain in addresses}
    with_known_login = [(login, domain) for login, domain in addresses if roster.rows_with_any_id(login)]
    n_logins = Counter(domain for _, domain in with_known_login)
    at_school = [
        (login, domain)
        for login, domain in with_known_login
        if domain in roster_domains or len(all_domains) == 1 or n_logins[domain] > 1
    ]
    n_domains = Counter(login for login, _ in at_school)
    return {f"{login}@{domain}" for login, domain in at_school if n_domains[login] == 1}
