# From the top folder: docker build -f deploy/Dockerfile -t counterfoil .
# BUILDER is any image that has Go, a shell and the CA certificates.
ARG BUILDER=golang:1.26
FROM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /counterfoil ./cmd/counterfoil

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /counterfoil /usr/bin/counterfoil
USER 65534:65534
# PORT and not COUNTERFOIL_LISTEN, so that a platform's own PORT replaces it.
ENV PORT=8080
EXPOSE 8080
ENTRYPOINT ["/usr/bin/counterfoil"]
CMD ["serve"]
