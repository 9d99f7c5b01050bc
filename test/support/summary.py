"""A pytest plugin that ends the run with one plain line of totals."""

import pytest


def pytest_unconfigure(config: pytest.Config) -> None:
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or config.option.help or config.option.collectonly:
        return
    passed, failed, errors, skipped = (len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error", "skipped"))
    print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
