"""Why a split won: candidates, verdicts, the arithmetic, and growth step by step."""
