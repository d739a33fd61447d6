import os

import torch

# Without a GPU, Triton can run a kernel in NumPy. It reads this setting when it is first imported.
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
