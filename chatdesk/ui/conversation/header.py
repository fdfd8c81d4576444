"""The bar above a chat: its title, and the buttons for the sidebar, Find and the menu."""

from PySide6.QtWidgets import QFrame, QHBoxLayout

from chatdesk.ui.widgets.controls import Button, Title, label, line_up
from chatdesk.ui.words import tr


class Header(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("header")
        self.setFixedHeight(48)
        self.sidebar = Button(icon="sidebar", name=tr("Show or hide the sidebar"))
        self.title = Title()
        self.temporary = label(tr("Temporary: not saved"), "badge", wrap=False)
        self.search = Button(icon="search", name=tr("Find in this chat"))
        self.more = Button(icon="more", name=tr("Menu"))
        row = line_up(
            QHBoxLayout(self),
            self.sidebar,
            self.title,
            self.temporary,
            self.search,
            self.more,
            margins=(9, 0, 9, 0),
            gap=6,
        )
        row.setStretchFactor(self.title, 1)
