- insert:
    - id: memory
      name: dsh-memory
