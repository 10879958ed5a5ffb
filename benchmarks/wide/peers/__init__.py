"""What a user would run in place of each method. All have the options of conf/ built in."""

from wide.peers import impulses, learners, segmenters, windows
from wide.peers.peer import Peer

PEERS: dict[str, dict[str, list[Peer]]] = {
    "restorer": impulses.RESTORERS,
    "classifier": learners.CLASSIFIERS | impulses.DETECTORS,
    "features": windows.FEATURES,
    "filter": windows.FILTERS | impulses.FILTERS,
    "segmenter": segmenters.SEGMENTERS,
}
