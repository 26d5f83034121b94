"""The node table and what surrounds it: data intake, routing, conditions and their wording."""
