"""Joining the records of several sources into people, by id. A name alone joins only on request."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from grader.classroom.term.config import TermConfig
from grader.classroom.term.records import ALIAS, Key, PersonRecord, Source
from grader.core.errors import GraderError
from grader.core.text import format_list, pluralize, sanitize_line
from grader.lms.submitter import CANVAS, normalize_identifier

MAX_LISTED_DOUBTS = 10
MAX_NAMESAKES = 100


class Person:
    def __init__(self, source_index: int, record: PersonRecord, keys: set[Key]) -> None:
        self.records, self.keys = {source_index: record}, keys  # records by source index

    @property
    def first_record(self) -> tuple[int, PersonRecord]:
        """The record that names the person: their own before one as a group's member."""
        return min(self.records.items(), key=lambda item: (item[1].is_group_member, item[0]))

    def get_ids(self, namespace: str) -> set[str]:
        return {id for key_namespace, id in self.keys if key_namespace == namespace}


class PersonIndex:
    """Its `people` have at most one record in each source. Raises GraderError if ambiguous."""

    def __init__(self, sources: Sequence[Source], config: TermConfig) -> None:
        self._sources = sources
        self._people_by_key: dict[Key, Person] = {}
        self._people: dict[Person, None] = {}  # an ordered set
        self._shared_keys = {key for source in sources for key in _list_shared_keys(source)}
        for index, source in enumerate(sources):
            for record in source.records:
                self._add_record(index, record)
        for names in config.same:
            self._merge([self.find_person(name, "same") for name in names])
        self._distinct_keys = [
            [self.find_person(name, "different").keys.copy() for name in names]
            for names in config.different
        ]
        self._join_canvas_ids()
        self._join_logins()
        if config.match_names:
            self._join_names()
        self._require_no_doubt(suggests_names=not config.match_names)
        if not config.different:
            self._require_connected_sources()

    @property
    def people(self) -> list[Person]:
        return list(self._people)

    def find_person(self, text: str, option: str) -> Person:
        """Return the person whom `text`, a value of `option` in term.toml, names."""
        id = normalize_identifier(text)
        keys = [(ALIAS, id), (CANVAS, id)]
        people = {self._people_by_key[key]: None for key in keys if key in self._people_by_key}
        people = people or {
            person: None
            for person in self._people
            for record in person.records.values()
            if id in (normalize_identifier(record.label), normalize_identifier(record.name))
        }
        if len(people) != 1:
            choices = people and format_list(map(self._describe, list(people)[:5]), "or")
            cause = f"could be {choices}" if people else "is no student's id"
            raise GraderError(f"'{sanitize_line(text)}' in `{option}` {cause}.")
        return next(iter(people))

    def _add_record(self, index: int, record: PersonRecord) -> None:
        keys = _list_keys(record) - self._shared_keys
        keys.add((f"source {index}", str(len(self._people_by_key))))  # so that none has no key
        person = Person(index, record, keys)
        self._people[person] = None
        self._merge(
            [*(self._people_by_key.setdefault(key, person) for key in sorted(keys)), person]
        )

    def _merge(self, people: Iterable[Person]) -> None:
        first, *others = sorted(dict.fromkeys(people), key=lambda person: -len(person.keys))
        for other in others:
            if conflict := self._find_conflict(first, other):
                links = [id for _, id in sorted(first.keys & other.keys)]
                link = f"the id '{sanitize_line(links[0])}'" if links else "`same`"
                raise GraderError(
                    f"{conflict} are two students, but {link} makes them one: correct that id."
                )
            first.records |= other.records
            first.keys |= other.keys
            del self._people[other]
            self._people_by_key.update(dict.fromkeys(other.keys, first))

    def _find_conflict(self, first: Person, second: Person) -> str | None:
        """Describe two records that cannot be one person's, if the two people have such a pair."""
        for index in first.records.keys() & second.records.keys():
            records = (person.records[index] for person in (first, second))
            return format_list(map(self._sources[index].describe_record, records))
        if len(first.get_ids(CANVAS) | second.get_ids(CANVAS)) > 1:
            return f"{self._describe(first)} and {self._describe(second)}"
        return None

    def _may_be_same(self, first: Person, second: Person) -> bool:
        if first is second or self._find_conflict(first, second):
            return False
        return not any(
            all(any(person.keys & keys for keys in declared) for person in (first, second))
            for declared in self._distinct_keys
        )

    def _join_canvas_ids(self) -> None:
        """Read a source's plain numbers as Canvas's ids, if that accounts for them better."""
        for source in self._sources:
            aliases = (a for record in source.records if not record.keys for a in record.aliases)
            numbers = {id for id in map(normalize_identifier, aliases) if id.isdecimal()}
            numbers -= {id for _, id in self._shared_keys}
            people = {number: self._people_by_key[ALIAS, number] for number in sorted(numbers)}
            id_matches = [number for number in people if (CANVAS, number) in self._people_by_key]
            others = [n for n in id_matches if self._people_by_key[CANVAS, n] is not people[n]]
            alias_count = sum(
                bool(person.get_ids(CANVAS) - {number}) for number, person in people.items()
            )
            if not others or len(id_matches) < alias_count == len(numbers):
                continue
            if alias_count:
                number = others[0]
                raise GraderError(
                    f"The numbers in {source.label} match both Canvas ids and student numbers: "
                    f"{number} could be the Canvas id of "
                    f"{self._describe(self._people_by_key[CANVAS, number])}, or a student number. "
                    "Identify its students by login or email, or title the column canvas_user_id."
                )
            if 2 * len(id_matches) > len(numbers):  # a few may be equal by coincidence
                for number in others:
                    self._merge(self._people_by_key[kind, number] for kind in (ALIAS, CANVAS))

    def _join_logins(self) -> None:
        """Join `bo@example.edu` and `bo`, if that is the domain of most of the class."""
        emails = [id for namespace, id in self._people_by_key if namespace == ALIAS and "@" in id]
        domain_counts = Counter(email.partition("@")[2] for email in emails)
        for email in emails:
            login, _, domain = email.partition("@")
            person, other = (self._people_by_key.get((ALIAS, id)) for id in (email, login))
            is_usual = 2 * domain_counts[domain] > len(emails)
            if is_usual and person and other and self._may_be_same(person, other):
                self._merge([person, other])

    def _join_names(self) -> None:
        for group in self._group_by_weak_key(names_only=True):
            people = {self._people_by_key[min(person.keys)]: None for person in group}
            if all(self._may_be_same(*pair) for pair in combinations(people, 2)):
                self._merge(people)

    def _group_by_weak_key(self, *, names_only: bool = False) -> Iterator[list[Person]]:
        """Yield the people who share a name, or an id that was too weak to join them."""
        groups = defaultdict[str, dict[Person, None]](dict)
        for person in self._people:
            for record in person.records.values():
                texts = [record.name, *(a for a in record.aliases if not re.search(r"[\d@]", a))]
                weak_keys = {form for text in texts for form in list_name_forms(text)}
                if not names_only:
                    weak_keys.update(id.partition("@")[0] for _, id in _list_keys(record, ids=True))
                for weak_key in sorted(weak_keys):
                    groups[weak_key][person] = None
        return (list(group)[:MAX_NAMESAKES] for group in groups.values() if len(group) > 1)

    def _require_no_doubt(self, *, suggests_names: bool) -> None:
        doubts = {
            pair: None
            for group in self._group_by_weak_key()
            for pair in combinations(group, 2)
            if self._may_be_same(*pair)
        }
        if not doubts:
            return
        pairs = list(doubts)[:MAX_LISTED_DOUBTS]
        example = ", ".join(
            f'"{sanitize_line(person.first_record[1].label)}"' for person in pairs[0]
        )
        lines = [
            f"No id shows whether these are one student or two ({pluralize(len(doubts), 'pair')}):",
            *(
                f"    {self._describe(first)}, and {self._describe(second)}"
                for first, second in pairs
            ),
            f"At the top of the term's file, add `same = [[{example}]]` or `different = "
            f"[[{example}]]`, or a `roster` that lists both ids."
            + " `match_names = true` joins all who have a unique name."
            * suggests_names,
        ]
        raise GraderError("\n".join(lines))

    def _require_connected_sources(self) -> None:
        """Scores under unrelated kinds of id would make everyone miss half of the assignments."""
        scored = [
            i for i, source in enumerate(self._sources) if any(r.score for r in source.records)
        ]
        rosters = [index for index, source in enumerate(self._sources) if source.is_roster]
        first, *others = dict.fromkeys(scored + rosters)
        connected, links = {first}, {frozenset(person.records) for person in self._people}
        while reached := {i for link in links if link & connected for i in link} - connected:
            connected |= reached
        for index in (index for index in others if index not in connected):
            sources = (self._sources[first], self._sources[index])
            examples = format_list(source.describe_record(source.records[0]) for source in sources)
            raise GraderError(
                f"{sources[0].label} and {sources[1].label} have no student in common. Their ids "
                f"are like {examples}: give a `roster` that lists both kinds of id. If they are "
                "other people, name one of each in `different`."
            )

    def _describe(self, person: Person) -> str:
        index, record = person.first_record
        return self._sources[index].describe_record(record)


def list_name_forms(name: str) -> set[str]:
    """Return `name` as Canvas compacts it, with each of its words in turn as the first."""
    words = re.findall(r"[^\W_]+", normalize_identifier(name))[:10]
    return {"".join(words[index:] + words[:index]) for index in range(len(words))}


def _list_keys(record: PersonRecord, *, ids: bool = False) -> set[Key]:
    """If `ids`, omit the keys that link an output directory to its own gradebook."""
    keys = {key for key in record.keys if not ids or key[0] == CANVAS}
    return keys | {(ALIAS, normalize_identifier(alias)) for alias in record.aliases}


def _list_shared_keys(source: Source) -> list[Key]:
    """Return the aliases of several people, such as one student number in two sections."""
    counts = Counter(key for record in source.records for key in _list_keys(record))
    return [key for key, count in counts.items() if count > 1 and key[0] == ALIAS]
