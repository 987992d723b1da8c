# A runner on which `terraform` always goes through trueplan. From the repository's root:
#
#   docker build --file deploy/Dockerfile --tag trueplan .
#
# For OpenTofu, set CLI_IMAGE to an image that holds it and CLI_PATH to where `tofu` is in that.
ARG CLI_IMAGE=hashicorp/terraform:1.15.5
FROM ${CLI_IMAGE} AS cli

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /out

FROM debian:bookworm-slim
ARG CLI_PATH=/bin/terraform
# Debian drops superseded versions from its archive, so pins here would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 runner \
    && install --directory --owner runner /workspace \
    && install --directory /etc/trueplan
COPY --from=cli ${CLI_PATH} /usr/local/bin/
COPY --from=build /out/bin/trueplan /usr/local/bin/
RUN trueplan install --shim /opt/trueplan/bin
ENV PATH=/opt/trueplan/bin:$PATH

# Not root, so that a job cannot change the organisation's policy in /etc/trueplan.
USER 10001
WORKDIR /workspace
CMD ["trueplan", "doctor"]
