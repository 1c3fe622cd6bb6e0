import pytest

from scripts.workshop import editing
from scripts.workshop.build import build
from scripts.workshop.course import PART_ONE
from scripts.workshop.judging import judge_blank


class Learner:
    """Someone with the files of a course, which they edit and have judged."""

    def __init__(self, course):
        self.course = course
        self.sources = dict(course.start)

    def put(self, name, text):
        blank = self.course.find(name)
        source = self.sources[blank.file]
        self.sources[blank.file] = editing.put(source, blank.name, text)

    def write(self, name, body):
        self.put(name, editing.with_body(self.course.find(name).solution, body))

    def solve(self, *names):
        for name in names:
            self.put(name, self.course.find(name).solution)

    def edit(self, file, old, new):
        assert old in self.sources[file]
        self.sources[file] = self.sources[file].replace(old, new, 1)

    def take(self, name):
        blank = self.course.find(name)
        self.sources[blank.file] = editing.take(self.course, blank, self.sources)
        return editing.get(self.sources[blank.file], blank.name)

    def judge(self, name):
        return judge_blank(self.course, self.course.find(name), self.sources)

    def states(self, *names):
        return [self.judge(name).state for name in names]


@pytest.fixture(scope="session")
def course():
    return build()


@pytest.fixture(scope="session")
def short_course():
    return build(chapters=[*range(PART_ONE), 29])


@pytest.fixture
def learner(short_course):
    return Learner(short_course)
