from .checks import InputError as InputError
