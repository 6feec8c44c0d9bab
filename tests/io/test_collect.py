from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions


def test_only_the_chosen_questions_warn_of_repeats():
    def warnings(name):
        collector = Collector(ReadOptions(value=(name,)))
        collector.question("clean", "scores").add("x", "ana", 1.0)
        for score in (1.0, 2.0):
            collector.question("repeated", "scores").add("x", "ana", score)
        return collector.finish().warnings

    assert warnings("repeated") and not warnings("clean")
