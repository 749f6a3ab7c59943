"""A whole model in one file: it fits u·v to the square root of each co-occurrence count."""

import numpy as np

from w2vtui.models.counts.job import CountJob
from w2vtui.models.counts.model import CountModel
from w2vtui.objectives.base import Objective, Outcome
from w2vtui.specs.counts import CountSettings
from w2vtui.specs.setting import Setting
from w2vtui.training.loop import Chunk


class RootSettings(CountSettings):
    model = "roots"
    model_class = "toy_model:Roots"
    objective_class = "toy_model:SquaredError"

    alpha = CountSettings.alpha.but(default=0.002)
    root = Setting[float](float, 2.0, "Which root of the counts to fit.", 1, 9)


class SquaredError(Objective[RootSettings]):
    name = "squared error"
    needs_counts = True
    prediction_name = "√X"

    def judge(self, scores, example, terms):
        targets = np.array([example.count ** (1 / self.settings.root)])
        return Outcome(scores, targets, scores - targets, (scores - targets) ** 2 / 2)

    def symbols(self, inputs):
        return "½ (u·v − √X)²"

    def written_out(self, lines, loss, weight, dot):
        return [[f"½ ({lines[0].score:.2f} − {lines[0].target:.2f})² "]]


class RootJob(CountJob[RootSettings]):
    ceiling = np.inf
    seconds = staticmethod(lambda *_: 1.0)
    needs = staticmethod(lambda *_: (0, 0))

    def chunks(self, epoch):
        yield Chunk(self.step, 1, self.model.alpha)

    def step(self, factor):
        u, v = self.model.centre_vectors, self.model.context_vectors
        errors = u @ v.T - self.counts.matrix().toarray() ** (1 / self.model.root)
        rate = self.model.alpha * factor
        u[:], v[:] = u - rate * errors @ v, v - rate * errors.T @ u
        return self.tally(0, 1, 1, errors.size, (errors**2).sum() / 2)


class Roots(CountModel[RootSettings]):
    _spec = RootSettings
    _extras = 0

    def _job_class(self):
        return RootJob

    def _fill(self, centre, context, rows, random):
        for table in centre, context:
            table[:, : self.vector_size] = random.normal(0, 0.1, (len(rows), self.vector_size))
