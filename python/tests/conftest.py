"""The tests run against the installed package, with real torch and Triton, as on a machine without a GPU."""

import os

os.environ["CUDA_VISIBLE_DEVICES"] = ""
