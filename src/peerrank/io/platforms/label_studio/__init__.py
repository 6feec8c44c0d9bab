"""Label Studio: the full JSON export, and the flat ones (JSON-MIN, CSV, TSV)."""

from collections.abc import Sequence

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.naming import file_names
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.choices import refuse
from peerrank.io.platforms.common.identity import identify
from peerrank.io.platforms.label_studio import flat, tasks
from peerrank.io.platforms.label_studio.results import collect_results
from peerrank.io.source import Source


def detect(source: Source) -> bool:
    return tasks.detect(source) or flat.detect(source)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Label Studio", "author")
    collector = Collector(options)
    names = file_names(source.path for source in sources)
    flat_sources = [source for source in sources if flat.detect(source)]
    collector.reading |= {"item": "id", "rater": "annotator" if flat_sources else "completed_by"}
    annotations = flat.annotations_of(flat_sources, names, collector)
    for source in sources:
        if not flat.detect(source):
            annotations += tasks.annotations_of(source, names[source.path], collector)
    collect_results(identify(annotations, collector), collector)
    return collector.finish()
