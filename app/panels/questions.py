"""The questions that some corrections ask. None blocks: each calls back when it is answered."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QInputDialog,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from covey.app.dialogs import present
from covey.app.model.session import Session
from covey.core.project.actions.identities import LONGEST_NAME
from covey.core.project.edits import Naming

NEW_ANIMAL = "A new animal"
Button = QDialogButtonBox.StandardButton


def ask_identity(
    parent: QWidget, session: Session, animal: int, when: str, then: Callable[[int | None], None]
) -> None:
    """Animals without a box on this frame come first, as the likeliest."""
    known = set(session.spans[:, 1].tolist()) - {animal}
    in_view = set(session.rows["animal"].tolist())
    choices: dict[str, int | None] = {
        f"{session.title_of(other)}{'  (in view)' * (other in in_view)}": other
        for other in sorted(known, key=lambda other: (other in in_view, other))
    }
    choices[NEW_ANIMAL] = None
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Reassign")
    dialog.setLabelText(
        f"{when}, animal {animal} is really this one.\nIf both are in view, they swap."
    )
    dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
    dialog.setComboBoxItems(list(choices))
    dialog.textValueSelected.connect(lambda text: then(choices[text]))
    present(dialog)


def ask_to_forget(parent: QWidget, then: Callable[[], None]) -> None:
    box = QMessageBox(parent)
    box.setWindowTitle("Spot check")
    box.setText("Forget all your answers and start the spot check again? This cannot be undone.")
    forget = box.addButton("&Start again", QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    forget.clicked.connect(lambda: then())
    present(box)


def ask_name(
    parent: QWidget, session: Session, animal: int, then: Callable[[Naming], None]
) -> None:
    naming = session.names.get(animal, Naming())
    dialog = QDialog(parent)
    dialog.setWindowTitle(f"Name animal {animal}")
    name, label = QLineEdit(naming.name, maxLength=LONGEST_NAME), QComboBox(editable=True)
    label.addItems(sorted({other.label for other in session.names.values()} - {""}))
    label.setCurrentText(naming.label)
    name.setMinimumWidth(220)
    name.selectAll()
    buttons = QDialogButtonBox(Button.Ok | Button.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    dialog.accepted.connect(
        lambda: then(Naming(name=name.text().strip(), label=label.currentText().strip()))
    )
    form = QFormLayout(dialog)
    form.addRow("&Name", name)
    form.addRow("&Species or label", label)
    form.addRow(buttons)
    present(dialog)
