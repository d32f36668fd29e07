"""Random fields with exact risks, spiking networks, and Gaussian designs."""

from penselect.simulate.designs import GaussianDesign, correlated_design, decoy_design, sparse_design
from penselect.simulate.fields import GibbsField, ising, paper_gibbs, paper_ising, potts
from penselect.simulate.mixed import MixedField
from penselect.simulate.network import SpikingNetwork
from penselect.simulate.risk import SiteRisks

__all__ = [
    "GaussianDesign",
    "GibbsField",
    "MixedField",
    "SiteRisks",
    "SpikingNetwork",
    "correlated_design",
    "decoy_design",
    "ising",
    "paper_gibbs",
    "paper_ising",
    "potts",
    "sparse_design",
]
