"""What the pages share: a line that says what the page lacks, with the click that provides it."""

from functools import partial

from lsq_gui.ui.plots.card import QueryView
from lsq_gui.ui.shell import Shell
from lsq_gui.ui.widgets.message_list import Entry, MessageList
from lsq_gui.views.context import Query
from lsq_gui.views.learn.needs import Need, Remedy


class Page(QueryView):
    def __init__(self, shell: Shell, need: Query) -> None:
        super().__init__(shell, lambda: need, self._show_need)
        self.notice = MessageList(shell.theme, 60)

    def _show_need(self, need: object) -> None:
        entries = []
        if isinstance(need, Need):
            actions = {title: partial(self._apply, step) for title, step in need.remedies.items()}
            entries.append(Entry(need.message, {**actions}))
        self.notice.show_entries(entries)

    def _apply(self, remedy: Remedy) -> None:
        if document := self.shell.controller.document:
            self.shell.controller.commit(remedy(document))
