import numpy as np
from numpy.typing import NDArray

from fastmelo._core.text import Text

def parse_numbers(text: Text) -> tuple[NDArray[np.float64], int]: ...
def split_clocks(text: Text) -> tuple[Text, NDArray[np.float64]]: ...
