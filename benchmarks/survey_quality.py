"""How well the clusters and the map keep to labelled collections, beside scikit-learn on the same vectors."""

from harness import row, scratch_copy
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE, trustworthiness
from sklearn.metrics import adjusted_mutual_info_score

import soundalike as sa
from soundalike.workflows.grouping import group
from soundalike.workflows.survey import Survey

for name in ("esc10", "ambiences"):
    with scratch_copy(name) as folder, sa.Index(folder) as index:
        index.update("scene")
        survey = Survey(index)
        labels = group(index, survey, "label").values
        vectors = survey.collection.signatures[:, 0]
    count = survey.membership.max()
    ours = adjusted_mutual_info_score(labels, survey.membership)
    theirs = adjusted_mutual_info_score(labels, KMeans(count, n_init=10, random_state=0).fit_predict(vectors))
    row(f"{name}: adjusted mutual information of {count} clusters", f"{ours:.2f}; k-means {theirs:.2f}")
    ours = trustworthiness(vectors, survey.places)
    theirs = trustworthiness(vectors, TSNE(random_state=0).fit_transform(vectors))
    row(f"{name}: trustworthiness of the map", f"{ours:.3f}; scikit-learn's t-SNE {theirs:.3f}")
