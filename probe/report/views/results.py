"""The views of the results that `model.results` defines."""

from probe.report.views import comparison, discovery, survey, timeline, written

__all__ = ["comparison", "discovery", "survey", "timeline", "written"]
