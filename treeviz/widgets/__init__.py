"""The explorer and the playground.

Python writes every label, number, colour and card: `contents` for a tree, `faces` for its nodes,
`curves` for a split, `rows` for a row. The page, whose source is in `frontend` and whose bundle is
in `static`, filters the nodes, places the cards and handles input. `frontend/src/contract.ts` lists
all that passes between the two.
"""
