"""A score's points, as its author wrote them."""

from reportgen.study.model import Model


def sign_of_points(model: Model) -> int:
    """Measures take higher for riskier. This factor turns their values into the author's points, and back."""
    score = model.options.score
    return -1 if score and score.higher == "safer" else 1
