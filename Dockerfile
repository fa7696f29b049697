# For marking on Windows and macOS, where submissions cannot be confined. See docs/security.md.
FROM python:3.15-slim
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md LICENSE /source/
COPY grader /source/grader
COPY assignments /source/assignments
COPY solutions /source/solutions
COPY quizzes /source/quizzes
RUN pip install --no-cache-dir /source && rm -r /source
WORKDIR /marking
ENTRYPOINT ["grader"]
