"""The main job, in an environment that has treeviz and its own dependencies but nothing else."""

import shutil
from pathlib import Path

from sklearn.datasets import load_wine
from sklearn.tree import DecisionTreeClassifier

import treeviz as tv

assert "site-packages" in tv.__file__
assert not shutil.which("dot")
assert not shutil.which("node")

X, y = load_wine(return_X_y=True, as_frame=True)
row = X.iloc[0]
for tree in (tv.grow(X, y), tv.read(DecisionTreeClassifier().fit(X, y), X, y)):
    assert tree.predict(X).tolist() == y.tolist()
    assert "◀" in tv.to_text(tree, row=row)
    assert tv.plot_splits(tree).axes
    for ending, signature in {"svg": b"<svg", "png": b"PNG", "pdf": b"%PDF"}.items():
        tv.draw(tree, row=row).save(f"tree.{ending}")
        assert signature in Path(f"tree.{ending}").read_bytes()
        assert signature in tv.to_graphviz(tree, row=row).pipe(ending)
    explorer = tv.explore(tree, row=row)
    explorer.max_leaf_nodes = 3
    assert explorer.tree.n_leaves == 3
    explorer.save("tree.html")
    assert "max_leaf_nodes" in Path("tree.html").read_text(encoding="utf-8")
    tree.save("tree.json")
    assert tv.load("tree.json").apply(X).tolist() == tree.apply(X).tolist()
    assert "CASE" in tv.to_sql(tree)
