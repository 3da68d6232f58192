"""The methods, a file each: its settings, its loss, and what it does after a step."""

from procinv.learn.methods.easp import Easp
from procinv.learn.methods.easp_audit import EaspAudit
from procinv.learn.methods.erm import Erm
from procinv.learn.methods.inv_erm import InvErm
from procinv.learn.methods.irm import Irm
from procinv.options import MethodName

METHODS: dict[MethodName, type[Erm]] = {
    "erm": Erm,
    "inv-erm": InvErm,
    "irm": Irm,
    "easp": Easp,
    "easp-audit": EaspAudit,
}
