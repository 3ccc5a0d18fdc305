"""Uses the window's real widgets, as a person would."""

import time

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

LEFT = Qt.MouseButton.LeftButton


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    QApplication.processEvents()
    while not condition():
        assert time.monotonic() < deadline, "the window never got there"
        time.sleep(0.003)
        QApplication.processEvents()
    QApplication.processEvents()


def settle(window):
    """Until the background work is done too."""
    wait_until(lambda: not window.controller.working)
    return window


def click(widget):
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, LEFT, pos=QPoint(8, widget.height() // 2))
    settle(widget.window())


def click_link(parent, text):
    (link,) = [b for b in parent.findChildren(QPushButton) if b.text() == text and b.isVisible()]
    window = parent.window()
    QTest.mouseClick(link, LEFT)
    settle(window)


def choose(combo, text):
    assert combo.isVisible()
    index = combo.findText(text)
    assert index >= 0, f"{text} is not offered"
    combo.showPopup()
    combo.view().setCurrentIndex(combo.model().index(index, 0))
    QTest.keyClick(combo.view(), Qt.Key.Key_Return)
    settle(combo.window())


def enter(field, text):
    assert field.isVisible()
    field.setFocus()
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Backspace)
    QTest.keyClicks(field, str(text))
    QTest.keyClick(field, Qt.Key.Key_Return)
    settle(field.window())


def tick(ticks, name):
    model = ticks.view.model()
    index = model.index(list(model.names).index(name), 0)
    ticks.view.scrollTo(index)
    QTest.mouseClick(
        ticks.view.viewport(), LEFT, pos=QPoint(10, ticks.view.visualRect(index).center().y())
    )
    settle(ticks.window())


def drag(widget, *points, each=None):
    """Press at the first point, move through the rest, and release."""
    QTest.mousePress(widget, LEFT, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
        wait_until(lambda: not widget.window().busy)
        if each:
            each()
    QTest.mouseRelease(widget, LEFT, pos=points[-1])
    settle(widget.window())


def at(plot, x, y):
    """The pixel of the plot's viewport that shows these coordinates."""
    return plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y)))


def layers(view, kind):
    return [layer for layer in view.plot.figure.layers if isinstance(layer, kind)]


def pixels(widget):
    image = widget.grab().toImage()
    return np.array(image.constBits()).reshape(image.height(), -1, 4)[:, : image.width(), 2::-1]


def table_text(window):
    """The Result panel's table, by term."""
    model = window.result.table.model
    rows = [
        [model.index(r, c).data() for c in range(model.columnCount())]
        for r in range(model.rowCount())
    ]
    return {name: cells for name, *cells in rows}


def headlines(window):
    return {
        name.text(): value.text() for name, value in window.result.headlines if name.isVisible()
    }


def message_codes(window):
    return [entry.message.code for entry in window.messages.entries]


def click_cell(view, row, column, modifier=Qt.KeyboardModifier.NoModifier):
    view.scrollTo(index := view.model().index(row, column))
    view.setFocus()
    QTest.mouseClick(view.viewport(), LEFT, modifier, view.visualRect(index).center())
    settle(view.window())


def click_column(window, name, part):
    """One of a column's cells in the Data tab's overview."""
    table = window.show_tab("Data").columns
    settle(window)
    titles = [table.model.headerData(k, Qt.Orientation.Horizontal) for k in range(7)]
    click_cell(table.view, [own.name for own in table.model.rows].index(name), titles.index(part))
    return table


def pick(menu, title):
    (action,) = [action for action in menu.actions() if action.text() == title]
    window = menu.parent().window()
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    settle(window)


def give_role(window, name, role):
    pick(click_column(window, name, "Role").menu, role)
