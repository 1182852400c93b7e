"""The MPC's optimal control problem in CasADi, and a fast solver for it."""

from functools import cache

import casadi as ca
import numpy as np
from scipy.linalg.lapack import dposv

from iliar.settings import NonNegative, Positive, Settings


class Weights(Settings):
    """Of squared terms in metres, road-wheel radians, m/s and m/s²."""

    cte: NonNegative
    heading: NonNegative
    speed: NonNegative
    steering: Positive
    acceleration: Positive
    steering_change: NonNegative
    acceleration_change: NonNegative


class BufferedFunction:
    """Evaluates a CasADi function in place; a plain call costs more than the arithmetic."""

    def __init__(self, function: ca.Function) -> None:
        self.inputs = [np.zeros(function.nnz_in(i)) for i in range(function.n_in())]
        self.outputs = [np.zeros(function.nnz_out(i)) for i in range(function.n_out())]
        self._buffer, self.evaluate = function.buffer()
        for index, array in enumerate(self.inputs):
            self._buffer.set_arg(index, array.data)
        for index, array in enumerate(self.outputs):
            self._buffer.set_res(index, array.data)

    def succeeded(self) -> bool:
        return bool(self._buffer.stats()["success"])


@cache
def tracking_errors(steps: int, step_s: float, wheelbase_m: float) -> ca.Function:
    """(plan, speed now, reference) to (errors, positions), in the car's own frame.

    The plan is all road-wheel angles, then all accelerations. The reference is the road's x, y,
    heading, curvature and speed after each step. The errors are CTE, heading and speed error.
    """
    plan, start_mps = ca.SX.sym("plan", 2 * steps), ca.SX.sym("speed")
    reference = ca.SX.sym("reference", steps, 5)
    x_m = y_m = heading_rad = 0
    speed_mps = start_mps
    errors, positions = [], []
    for step in range(steps):
        next_mps = speed_mps + plan[steps + step] * step_s
        distance_m = (speed_mps + next_mps) * (step_s / 2)
        turn_rad = distance_m * (ca.tan(plan[step]) / wheelbase_m)
        x_m += distance_m * ca.cos(heading_rad + turn_rad / 2)
        y_m += distance_m * ca.sin(heading_rad + turn_rad / 2)
        heading_rad, speed_mps = heading_rad + turn_rad, next_mps

        road_x_m, road_y_m, road_rad, curvature_per_m, target_mps = ca.horzsplit(reference[step, :])
        cos, sin = ca.cos(road_rad), ca.sin(road_rad)
        along_m = (x_m - road_x_m) * cos + (y_m - road_y_m) * sin
        left_m = (y_m - road_y_m) * cos - (x_m - road_x_m) * sin
        # The road bends on between its reference point and wherever the plan really ends up.
        bend_rad = curvature_per_m * along_m
        cte_m = left_m - bend_rad * (along_m / 2)
        errors.append(ca.horzcat(cte_m, heading_rad - road_rad - bend_rad, speed_mps - target_mps))
        positions += [x_m, y_m]
    outputs = [ca.vec(ca.vertcat(*errors)), ca.vertcat(*positions)]
    return ca.Function("tracking_errors", [plan, start_mps, reference], outputs)


@cache
def _linearised(steps: int, step_s: float, wheelbase_m: float) -> ca.Function:
    function = tracking_errors(steps, step_s, wheelbase_m)
    inputs = function.sx_in()
    errors, positions = function(*inputs)
    # Its transpose, because CasADi stores by column and NumPy by row.
    jacobian = ca.densify(ca.jacobian(errors, inputs[0]).T)
    return ca.Function("linearised", inputs, [errors, jacobian, positions], {"cse": True})


class Solver:
    """Gauss-Newton on the condensed problem: from the last plan, one step is usually enough."""

    MAX_ITERATIONS = 8
    CONVERGED_RAD = 0.02

    def __init__(
        self,
        steps: int,
        step_s: float,
        wheelbase_m: float,
        weights: Weights,
        lower: tuple[float, float],
        upper: tuple[float, float],
    ) -> None:
        """The bounds are on road-wheel angle and acceleration."""
        self._steps = steps
        self._model = BufferedFunction(_linearised(steps, step_s, wheelbase_m))
        self.lower, self.upper = np.repeat(lower, steps), np.repeat(upper, steps)
        self._error_weights = np.repeat([weights.cte, weights.heading, weights.speed], steps)
        self._change_weights = np.array([weights.steering_change, weights.acceleration_change])
        change = np.eye(steps) - np.eye(steps, k=-1)
        self._effort_hessian = np.kron(np.diag(self._change_weights), change.T @ change) + np.diag(
            np.repeat([weights.steering, weights.acceleration], steps)
        )
        shapes = {"h": ca.Sparsity.dense(2 * steps, 2 * steps), "a": ca.Sparsity(0, 2 * steps)}
        self._qp_function = ca.conic("step", "daqp", shapes, {"error_on_fail": False})
        self._qp = BufferedFunction(self._qp_function)

    def solve(
        self,
        guess: np.ndarray,
        speed_mps: float,
        reference: np.ndarray,
        previous: np.ndarray,
        steering_factor: float = 1.0,
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """The best plan and the (steps, 2) positions near it, or None if the solve fails.

        `reference` is (5, steps); `previous` is the angle and acceleration last commanded.
        `steering_factor` multiplies the weights of steering and of its change.
        """
        effort_hessian, change_weights = self._effort_hessian, self._change_weights
        if steering_factor != 1:
            change_weights = change_weights * (steering_factor, 1.0)
            effort_hessian = effort_hessian.copy()
            effort_hessian[: self._steps, : self._steps] *= steering_factor
        plan, start_mps, flat_reference = self._model.inputs
        errors, flat_jacobian, positions = self._model.outputs
        jacobian = flat_jacobian.reshape(len(errors), len(plan))
        plan[:], start_mps[0], flat_reference[:] = guess, speed_mps, reference.ravel()
        for _ in range(self.MAX_ITERATIONS):
            self._model.evaluate()
            weighted = jacobian.T * self._error_weights
            hessian = weighted @ jacobian + effort_hessian
            gradient = weighted @ errors + effort_hessian @ plan
            gradient[:: self._steps] -= change_weights * previous
            step = self._bounded_step(hessian, gradient, self.lower - plan, self.upper - plan)
            if step is None:
                return None
            plan += step
            if np.abs(step[: self._steps]).max() < self.CONVERGED_RAD:
                break
        return plan.copy(), positions.reshape(-1, 2).copy()

    def _bounded_step(
        self, hessian: np.ndarray, gradient: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> np.ndarray | None:
        _, step, failure = dposv(hessian, -gradient)
        if failure or not np.isfinite(step).all():
            return None
        if ((step >= lower) & (step <= upper)).all():
            return step
        # DAQP's tolerances are absolute, so give it numbers near one.
        scale = 1 / hessian.max()
        terms = {"h": hessian.ravel() * scale, "g": gradient * scale, "lbx": lower, "ubx": upper}
        for name, values in terms.items():
            self._qp.inputs[self._qp_function.index_in(name)][:] = values
        self._qp.evaluate()
        step = self._qp.outputs[self._qp_function.index_out("x")]
        return np.clip(step, lower, upper) if self._qp.succeeded() else None
