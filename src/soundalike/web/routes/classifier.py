"""The classifier that is trained on the stored labels, and its suggestions."""

from soundalike.web.downloads import download
from soundalike.web.explorer import Explorer, Trained
from soundalike.web.refusals import NotFoundError
from soundalike.web.routing import route
from soundalike.web.values import Values


def _trained(explorer: Explorer) -> Trained:
    if not explorer.trained:
        raise NotFoundError("no classifier has been trained yet")
    return explorer.trained


@route("POST", "/api/model")
def train(explorer: Explorer, values: Values) -> object:
    from soundalike.workflows.suggestions import suggest, train_on_index

    training = train_on_index(explorer.index, jobs=explorer.jobs)
    explorer.trained = Trained(training, suggest(explorer.index, training.model))
    return model(explorer, values)


@route("GET", "/api/model")
def model(explorer: Explorer, _: Values) -> object:
    if not explorer.trained:
        return None
    training = explorer.trained.training
    scores = training.scores
    problems = [f"{file}: {cause}" for file, cause in training.problems.items()]
    return {
        "classes": list(training.model.classes),
        "accuracy": scores and scores.accuracy,
        "recall": scores and {name: each.recall for name, each in scores.classes.items()},
        "notices": [*training.notices, *problems],
    }


@route("GET", "/api/model/suggestions")
def suggestions(explorer: Explorer, values: Values) -> object:
    k = values.whole("k", 50, 1000)
    current = _trained(explorer).suggestions.given(explorer.index.labels.all())
    chosen = current.most_certain(k) if values.flag("certain") else current.least_certain(k)
    return explorer.described_for_labelling(chosen)


@route("GET", "/api/model/file")
def model_file(explorer: Explorer, _: Values) -> object:
    return download(_trained(explorer).training.model.save, "classifier.model")
