"""What an empty window shows."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget


class Welcome(QWidget):
    """Says how to begin, with a button for each way."""

    def __init__(self, ways_in: list[QAction]) -> None:
        super().__init__()
        centred = Qt.AlignmentFlag.AlignCenter
        buttons = QHBoxLayout()
        buttons.addStretch()
        for action in ways_in:
            button = QPushButton(action.icon(), action.text().replace("&", ""))
            button.setMinimumSize(170, 40)
            button.clicked.connect(action.trigger)
            buttons.addWidget(button)
        buttons.addStretch()
        layout = QVBoxLayout(self)
        layout.setSpacing(18)
        layout.addStretch()
        layout.addWidget(QLabel(pixmap=QApplication.windowIcon().pixmap(88), alignment=centred))
        layout.addWidget(QLabel("<h1>Draw one box. Follow them all.</h1>", alignment=centred))
        layout.addWidget(
            QLabel("Drop a video, an image folder or a project here.", alignment=centred)
        )
        layout.addLayout(buttons)
        layout.addStretch()
