"""Elementary functions, activations and the activations' gradients, a row each."""

from .op import Op

_ELEMENTARY = [
    Op("abs", "y = |x|", "functions", "x"),
    Op("ceil", "y = x rounded up to an integer", "functions", "x"),
    Op("floor", "y = x rounded down to an integer", "functions", "x"),
    Op("is_finite", "y = x is neither infinite nor NaN", "functions", "x", outputs="y:mask"),
    Op("sqrt", "y = sqrt(x)", "functions", "x"),
    Op("rsqrt", "y = 1/sqrt(x)", "functions", "x"),
    Op("exp", "y = e^x", "functions", "x"),
    Op("log", "y = log(x)", "functions", "x"),
    Op("pow", "y = a^b", "functions", "a b"),
]


def _activation(name: str, formula: str, gradient: str, scalars: str = "", saved: str = "x") -> list[Op]:
    """An activation and its gradient, which is computed from the `saved` operand."""
    return [
        Op(name, f"y = {formula}", "activations", "x", scalars),
        Op(f"{name}_backward", f"dx = {gradient}", "activations", f"dy {saved}", scalars, outputs="dx"),
    ]


FUNCTIONS = [
    *_ELEMENTARY,
    *_activation("relu", "max(x, 0)", "x <= 0 ? 0 : dy"),
    *_activation("leaky_relu", "x > 0 ? x : slope*x", "x > 0 ? dy : slope*dy", "slope=0.01"),
    *_activation("hard_sigmoid", "clamp((x + 3)/6, 0, 1)", "|x| < 3 ? dy/6 : 0"),
    *_activation("hard_swish", "x*hard_sigmoid(x)", "x <= -3 ? 0 : x < 3 ? dy*(x/3 + 1/2) : dy"),
    *_activation("tanh", "tanh(x)", "dy*(1 - y^2)", saved="y"),
    *_activation("sigmoid", "1/(1 + e^-x)", "dy*y*(1 - y)", saved="y"),
    *_activation("silu", "x*sigmoid(x)", "dy*silu'(x)"),
    *_activation("gelu", "x*(1 + erf(x/sqrt(2)))/2", "dy*gelu'(x)"),
    *_activation("gelu_tanh", "x*(1 + tanh(sqrt(2/pi)*(x + 0.044715*x^3)))/2", "dy*gelu_tanh'(x)"),
    *_activation(
        "softplus",
        "beta*x > threshold ? x : log(1 + e^(beta*x))/beta",
        "beta*x > threshold ? dy : dy*sigmoid(beta*x)",
        "beta=1 threshold=20",
    ),
]
