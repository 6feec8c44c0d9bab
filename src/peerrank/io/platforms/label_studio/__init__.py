"""Label Studio: the full JSON export, and the flat ones (JSON-MIN, CSV, TSV)."""

from collections.abc import Sequence

from peerrank.data.judgements import Judgements
from peerrank.io.collect import Collector
from peerrank.io.options import ReadOptions
from peerrank.io.platforms.common.identity import identify
from peerrank.io.platforms.common.records import refuse
from peerrank.io.platforms.label_studio.annotations import flat_annotations, full_annotations, is_flat, is_full
from peerrank.io.platforms.label_studio.results import collect_results
from peerrank.io.source import Source, file_names


def detect(source: Source) -> bool:
    return is_full(source) or is_flat(source)


def read(sources: Sequence[Source], options: ReadOptions) -> Judgements:
    refuse(options, "Label Studio", "author")
    collector = Collector(options)
    names = file_names(source.path for source in sources)
    flat_sources = [source for source in sources if is_flat(source)]
    collector.reading |= {"item": "id", "rater": "annotator" if flat_sources else "completed_by"}
    annotations = flat_annotations(flat_sources, names, collector)
    for source in sources:
        if not is_flat(source):
            annotations += full_annotations(source, names[source.path], collector)
    collect_results(identify(annotations, collector), collector)
    return collector.finish()
