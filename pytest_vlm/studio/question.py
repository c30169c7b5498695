"""A question put together on the page."""

from string import ascii_uppercase
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from pytest_vlm.core.exchange import Reply
from pytest_vlm.core.task import Task
from pytest_vlm.scoring import Scorers, strip_reasoning

DESCRIBE = "Describe what you see."
MAX_MEDIA = 16
Text = Annotated[str, Field(max_length=200_000)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    prompt: Text = Field("", description="Empty asks for a description.")
    options: list[Text] = Field([], max_length=len(ascii_uppercase))
    uploads: list[str] = Field([], max_length=MAX_MEDIA, description="Ids from /api/uploads.")

    @property
    def asked(self) -> str:
        return self.prompt.strip() or DESCRIBE

    def wording(self, scorers: Scorers) -> str:
        """What a run would send for it, so that what is tried is what is later measured."""
        return scorers.question(self._unanswered(scorers))

    def proposal(self, response: str, scorers: Scorers) -> str:
        """A response as an answer to confirm. Of a choice, that is the option's text."""
        if self.options:
            read = scorers.score(self._unanswered(scorers), Reply(response)).details.get("answer")
            if option := dict(zip(ascii_uppercase, self.options, strict=False)).get(str(read)):
                return option
        return strip_reasoning(response).strip()

    def _unanswered(self, scorers: Scorers) -> Task:
        # A choice task must expect something, which neither its wording nor its reading shows.
        expected = "A" if self.options else None
        task = Task(id="try", prompt=self.asked, options=tuple(self.options), expected=expected)
        return scorers.prepare(task, [])
