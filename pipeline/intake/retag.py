"""Tags again what another model tagged. Every article records its model, so a run that stops is simply run again."""

from collections.abc import Callable, Iterator

from pipeline.archive.articles import keep_tags, outdated_ids, read_articles, replace_tags
from pipeline.archive.database import Archive
from pipeline.intake.batches import BATCH_ARTICLES, in_batches, tag_ahead
from pipeline.intake.records import UNTAGGED, Article
from pipeline.workers import Workers


def retag(archive: Archive, workers: Workers, progress: Callable[[int, int | None], None] | None = None) -> int:
    """Newest first, leaving corrections alone. Returns how many articles were retagged."""
    model = workers.model_version()
    with archive.read() as cursor:
        ids = outdated_ids(cursor, model)

    def outdated() -> Iterator[Article]:
        for start in range(0, len(ids), BATCH_ARTICLES):
            with archive.read() as cursor:
                articles = read_articles(cursor, batch := ids[start : start + BATCH_ARTICLES])
            yield from (articles[number] for number in batch if number in articles)

    done = retagged = 0
    for articles, results in tag_ahead(workers, in_batches(outdated())):
        with archive.write() as cursor:
            current = read_articles(cursor, (article.id for article in articles))
            tags = {
                article.id: tagged
                for article, tagged in zip(articles, results, strict=True)
                if _same_words(article, current.get(article.id))
            }
            # Where the tagger fails, the old tags stay until the next model, or it would be crashed every minute.
            failed = {number for number, tagged in tags.items() if tagged == UNTAGGED}
            keep_tags(cursor, failed, model)
            replace_tags(cursor, {number: tagged for number, tagged in tags.items() if number not in failed})
        done, retagged = done + len(articles), retagged + len(tags) - len(failed)
        if progress:
            progress(done, len(ids))
    return retagged


def _same_words(read: Article, current: Article | None) -> bool:
    """While it was being tagged, an article may have been deleted or have got its body."""
    return current is not None and (current.title, current.text) == (read.title, read.text)
