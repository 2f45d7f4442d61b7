"""What `show` and `get` return."""

from dataclasses import dataclass

from probe.model.readings import Allowance, PackageReading
from probe.model.results import Result


@dataclass(frozen=True, kw_only=True)
class Survey(Result):
    """The readings of some releases."""

    packages: tuple[PackageReading, ...] = ()
    allows: tuple[Allowance, ...] | None = None
    """For each default whose rule the stored runs bear out."""

    def allowance(self, package: PackageReading, fact_id: str) -> Allowance | None:
        wanted = (package.package, package.version, fact_id)
        found = (one for one in self.allows or () if (one.package, one.version, one.fact) == wanted)
        return next(found, None)

    @property
    def incomplete(self) -> bool:
        return bool(self.errors) or self.has_status("unresolved")

    def has_status(self, status: str) -> bool:
        return any(fact.status == status for package in self.packages for fact in package.facts)


@dataclass(frozen=True, kw_only=True)
class Lookup(Survey):
    """A survey of symbols that the user named, so an absent one is a finding."""

    @property
    def has_finding(self) -> bool:
        return self.has_status("absent")
