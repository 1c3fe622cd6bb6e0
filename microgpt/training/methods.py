# Generated from docs/appendix/methods.md
# Edit the book, then run scripts/tangle.py. Digest: 60e3ccedf01a-d3a01b010292
"""SFT, DPO and GRPO, each in the shape of an engine that learns from rows."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from statistics import fmean
from typing import Any, NamedTuple

from microgpt.engine import Engine
from microgpt.inference.answers import greedy, is_right, replies
from microgpt.inference.generate import steered
from microgpt.inference.score import BITE
from microgpt.sample import Chooser
from microgpt.text.chat import Message
from microgpt.text.examples import Example
from microgpt.text.prompts import Prompter
from microgpt.text.rows import Row, answer_of, exchange, prompt_of
from microgpt.training.dpo import both_replies, dpo_objective, preferences
from microgpt.training.grpo import Group, grpo_backward
from microgpt.training.objectives import reply_logprobs, sft_backward, weighted_backward
from microgpt.training.rewards import Reward
from microgpt.weights import Weights


class Task(NamedTuple):
    """A row, as a method needs it."""

    row: Row
    question: str  # the user's words, by which it is held out or not
    examples: list[Example]


def question(prompt: list[Message]) -> str:
    """The last thing that the user said in `prompt`."""
    return [m["content"] for m in prompt if m["role"] == "user"][-1].strip()


class Method(ABC):
    """Learns from batches of tasks. In all else, it is its `engine`."""

    engine: Any
    settings: Any

    def __init__(self, prompter: Prompter, reward: Reward | None) -> None:
        self.prompter = prompter
        self.reward = reward

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self)["engine"], name)

    @abstractmethod
    def task(self, row: Row) -> Task:
        """`row` in tokens, if it has what this method needs."""

    @abstractmethod
    def backward(self, tasks: list[Task]) -> float:
        """The loss on `tasks`, with its gradient left ready."""

    @abstractmethod
    def score(self, tasks: list[Task]) -> float:
        """How the model does on `tasks`. Lower is better."""

    def loss(self, tasks: list[Task]) -> float:
        return self.backward(tasks)

    def weights(self) -> Weights:
        """A copy of the weights that are being trained, and of no others."""
        return dict(self.engine.named(self.engine.optimizer.weights))


def reply_loss(engine: Engine, examples: list[Example]) -> float:
    """The mean loss over the tokens of the replies."""
    size = max(1, BITE // max(len(example.tokens) for example in examples))
    total = 0.0
    for start in range(0, len(examples), size):
        total -= sum(reply_logprobs(engine, examples[start : start + size]))
    return total / sum(sum(example.mask) for example in examples)


class SFT(Method):
    """Imitates the replies."""

    def task(self, row: Row) -> Task:
        if str(row.fields.get("label")).lower() == "false":  # TRL's mark of a bad reply
            raise ValueError(
                "its label is false, as for KTO, but sft would imitate it. Leave it "
                "out, or give dpo a prompt, a chosen and a rejected"
            )
        column = "messages" if "messages" in row.fields else "completion"
        prompt, reply = exchange(row, column)
        return Task(row, question(prompt), self.prompter.examples(prompt, reply))

    def backward(self, tasks: list[Task]) -> float:
        examples = [example for task in tasks for example in task.examples]
        return sft_backward(self.engine, examples)

    def score(self, tasks: list[Task]) -> float:
        return reply_loss(self.engine, [e for task in tasks for e in task.examples])


class DPO(Method):
    """Moves toward each chosen reply, and away from the rejected one."""

    reference: Engine  # the model as it was given
    recited: list[Example] | None = None  # for the score, and the same at every check

    def task(self, row: Row) -> Task:
        prompt, chosen = exchange(row, "chosen")
        other, rejected = exchange(row, "rejected")
        if other != prompt or len(chosen + rejected) > 2:
            raise ValueError("only the last messages of chosen and rejected may differ")
        pair = [self.prompter.example(prompt, turn) for turn in chosen + rejected]
        return Task(row, question(prompt), pair)

    def score(self, tasks: list[Task]) -> float:
        chosen = [task.examples[0] for task in tasks]
        if self.recited is None:
            self.recited = self.recital(len(tasks), "score")
        return reply_loss(self.engine, chosen + self.recited)

    def recital(self, count: int, purpose: object) -> list[Example]:
        """So many lines that the reference writes, if it is a model of a list."""
        if not self.prompter.mode.is_list:
            return []
        tokenizer = self.prompter.tokenizer
        start = [tokenizer.boundary]
        choose = steered(random.Random(f"{self.settings.seed} recital {purpose}"))
        limit = self.prompter.context
        lines = replies(self.reference, tokenizer, [start] * count, limit, choose)
        return [Example(start, line) for line in lines]

    def backward(self, tasks: list[Task]) -> float:
        both = [(task.examples[0], task.examples[1]) for task in tasks]
        pairs = preferences(self.reference, both)
        examples = both_replies(pairs)
        logprobs = reply_logprobs(self.engine, examples)
        loss, factors = dpo_objective(pairs, logprobs, self.settings.beta)
        per_token = self.settings.sft_weight / sum(len(p.chosen.reply) for p in pairs)
        factors[::2] = [factor + per_token for factor in factors[::2]]
        lines = self.recital(len(tasks), self.step) if per_token else []
        factors += [per_token] * len(lines)
        weighted_backward(self.engine, examples + lines, factors)
        return loss


class GRPO(Method):
    """Moves toward the model's better replies. Its loss is minus the reward."""

    varied = False  # whether two replies to one prompt have ever differed in reward

    def task(self, row: Row) -> Task:
        prompt = prompt_of(row)
        if self.reward:
            example = Example(self.prompter.prompt(prompt), [])
        else:
            answer = {"role": "assistant", "content": answer_of(row)}
            example = self.prompter.example(prompt, answer)
        return Task(row, question(prompt), [example])

    def attempt(
        self, tasks: list[Task], choose: Chooser
    ) -> tuple[list[Example], list[float]]:
        """The model's reply to each task, and its reward."""
        tokenizer = self.prompter.tokenizer
        prompts = [task.examples[0].prompt for task in tasks]
        limit = self.settings.max_tokens
        written = replies(self.engine, tokenizer, prompts, limit, choose)
        rows = [task.row for task in tasks]
        if self.reward:
            rewards = self.reward(tokenizer, rows, written)
        else:
            pairs = zip(written, map(answer_of, rows))
            rewards = [float(is_right(tokenizer, *pair)) for pair in pairs]
        return list(map(Example, prompts, written)), rewards

    def score(self, tasks: list[Task]) -> float:
        return -fmean(self.attempt(tasks, greedy)[1])

    def backward(self, tasks: list[Task]) -> float:
        settings = self.settings
        size = settings.group_size
        choose = steered(random.Random(f"{settings.seed} replies {self.step}"))
        repeated = [task for task in tasks for _ in range(size)]
        examples, rewards = self.attempt(repeated, choose)
        spans = [slice(start, start + size) for start in range(0, len(rewards), size)]
        groups = [Group(examples[span], rewards[span]) for span in spans]
        self.varied |= any(len(set(group.rewards)) > 1 for group in groups)
        self.varied |= not self.reward and max(rewards) == 1
        tried = (self.step + 1) * len(rewards)
        is_enough = tried >= ENOUGH_REPLIES or self.step + 1 >= settings.steps / 4
        if is_enough and not self.varied:
            raise ValueError(
                f"in {tried:,} replies, the reward was the same for every reply to a "
                f"prompt (such as {rewards[0]:g}), so there is nothing to learn from. "
                "Check the reward and --max-tokens, or teach the task by sft first"
            )
        return -grpo_backward(self.engine, groups)


ENOUGH_REPLIES = 1000  # to give up on a reward that tells none of them apart
METHODS: dict[str, Callable[..., Method]] = {"sft": SFT, "dpo": DPO, "grpo": GRPO}
