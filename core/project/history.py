"""The list of a person's actions, with undo and redo that outlast the program."""

from covey.core.project.database import Database
from covey.core.project.edits import Action


class History:
    """Every change is on disk before it returns."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.read()

    def read(self) -> None:
        stored = self._database.query("SELECT json, undone FROM history ORDER BY id")
        self._actions = [Action.model_validate_json(text) for text, _ in stored]
        self._done = sum(not undone for _, undone in stored)

    @property
    def done(self) -> list[Action]:
        return self._actions[: self._done]

    @property
    def to_undo(self) -> Action | None:
        return self._actions[self._done - 1] if self._done else None

    @property
    def to_redo(self) -> Action | None:
        return self._actions[self._done] if self._done < len(self._actions) else None

    def do(self, action: Action) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM history WHERE undone")
            connection.execute(
                "INSERT INTO history VALUES (?, ?, 0)", [self._done, action.model_dump_json()]
            )
        self._actions[self._done :] = [action]
        self._done += 1

    def undo(self) -> Action | None:
        if action := self.to_undo:
            self._database.query("UPDATE history SET undone = 1 WHERE id = ?", [self._done - 1])
            self._done -= 1
        return action

    def redo(self) -> Action | None:
        if action := self.to_redo:
            self._database.query("UPDATE history SET undone = 0 WHERE id = ?", [self._done])
            self._done += 1
        return action
