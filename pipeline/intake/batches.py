"""Keeps the workers tagging while the batch before is being stored, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import TypeVar

from model.classifiers.base import Text
from pipeline.intake.records import Article, Incoming, Tagged
from pipeline.workers import Workers

T = TypeVar("T", Incoming, Article)

BATCH_ARTICLES = 512
BATCH_CHARACTERS = 8_000_000


def in_batches(articles: Iterable[T]) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for article in articles:
        batch.append(article)
        characters += len(article.text)
        if len(batch) == BATCH_ARTICLES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def tag_ahead(workers: Workers, batches: Iterable[Sequence[T]]) -> Iterator[tuple[Sequence[T], list[Tagged]]]:
    pending: deque[tuple[Sequence[T], list[Future[list[Tagged]]]]] = deque()

    def oldest() -> tuple[Sequence[T], list[Tagged]]:
        batch, tasks = pending.popleft()
        return batch, [tagged for task in tasks for tagged in task.result()]

    for batch in filter(None, batches):
        texts = [Text(article.title, article.text) for article in batch]
        pending.append((batch, workers.spread_tagging(texts)))
        if len(pending) > 1:
            yield oldest()
    if pending:
        yield oldest()
