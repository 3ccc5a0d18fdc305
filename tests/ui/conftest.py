import gc

import pytest
from PySide6.QtCore import QEvent, QSettings
from shiboken6 import isValid

import lsq_gui
from lsq_gui.views import result
from tests.ui.driving import settle, wait_until


@pytest.fixture
def explore(qtbot, qapp, tmp_path, monkeypatch, request):
    """Opens windows that keep their settings in a scratch folder, and waits until they are idle."""
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "user"))
    if not request.node.get_closest_marker("offers_auto"):  # whose search takes a fifth of the time
        monkeypatch.setattr(result, "automatic_rival", lambda fit: None)
    windows = []

    def open_window(data=None, **options):
        windows[:] = filter(isValid, windows)
        windows.append(window := lsq_gui.explore(data, **options))
        window.resize(1400, 900)
        return settle(window)

    yield open_window
    for window in filter(isValid, windows):
        window.close()
        wait_until(lambda writer=window.project_actions.projects.writer: writer.idle)
        window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()  # here, so that no worker thread comes to destroy Qt objects
