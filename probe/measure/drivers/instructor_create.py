"""One extraction. Its validation fails until the model means to finish."""

import instructor
from pydantic import BaseModel, field_validator

PACKAGE = "instructor"
NAME = "create"
LIMIT = "max_retries"
REQUIRES = ["openai"]
SCENARIOS = [
    "complete",
    "never-finishes",
    "limit-10",
    "costliest",
    "never-parses",
    "server-errors",
    "flaky",
]


class Extracted(BaseModel):
    answer: str
    is_certain: bool

    @field_validator("is_certain")
    @classmethod
    def must_be_certain(cls, value):
        if not value:
            raise ValueError("Try again.")
        return value


def run(case):
    client = instructor.from_provider(f"openai/{case.model}")
    messages = [{"role": "user", "content": case.task}]
    limit = case.limit_as("max_retries")
    return client.create(response_model=Extracted, messages=messages, **limit).answer
