"""A stored measurement, as the feed publishes it."""

import shlex

from probe.model.verification import MeasuredPackage, Record
from probe.report.answers import behaviours


def measured_package(record: Record) -> MeasuredPackage:
    target = shlex.quote(f"{record.package}=={record.version}")
    return MeasuredPackage(
        **vars(record),
        answers=behaviours(record),
        reproduce=f"probe verify {target} --backstop {record.backstop}",
    )
