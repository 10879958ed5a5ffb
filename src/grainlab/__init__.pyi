from .checks import InputError as InputError
from .denoising.classifiers import TASOM as TASOM
from .denoising.classifiers import TASOMClustering as TASOMClustering
from .lab.commands import run as run
from .lab.commands import search as search
from .restore.api import denoise as denoise
from .segmentation.api import segment as segment
from .segmentation.result import Segmentation as Segmentation
