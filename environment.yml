name: mvr-data
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - numpy>=1.24
  - pyarrow>=16
  - maturin>=1.9,<2
  - rust>=1.89
  - c-compiler
  - cxx-compiler
  - cmake>=3.24
  - ninja
  - make
  - pytest
